package trace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// A leader renews its Lease every few seconds. The rest is for this machine's clock.
const leaseGrace = 2 * time.Minute

// controller is what shows whether a controller runs. Its namespace differs between modes, so any counts.
type controller struct {
	kind        routes.Kind
	deployments []appsv1.Deployment
	leases      []coordinationv1.Lease
}

func (t *tracer) controllerOf(ctx context.Context, kind routes.Kind) (controller, error) {
	var deployments appsv1.DeploymentList
	var leases coordinationv1.LeaseList
	err := errors.Join(t.cluster.List(ctx, &deployments, client.MatchingFields{"metadata.name": kind.Deployment}),
		t.cluster.List(ctx, &leases, client.MatchingFields{"metadata.name": kind.Lease}))
	return controller{kind, outsideProfiles(ctx, t, deployments.Items), outsideProfiles(ctx, t, leases.Items)}, err
}

func (c controller) exists() bool { return len(c.deployments)+len(c.leases) > 0 }

// whyDown returns "" only if there is evidence that it runs. One that runs outside the cluster has only its Lease.
func (c controller) whyDown(now time.Time) string {
	leads := slices.ContainsFunc(c.leases, func(lease coordinationv1.Lease) bool {
		return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && lease.Spec.RenewTime != nil && now.Sub(lease.Spec.RenewTime.Time) < leaseGrace
	})
	if len(c.deployments) == 0 && !leads {
		return fmt.Sprintf("there is no Deployment %s, and nobody holds the Lease %s", c.kind.Deployment, c.kind.Lease)
	}
	for _, deployment := range c.deployments {
		name := client.ObjectKeyFromObject(&deployment)
		if deployment.Status.ReadyReplicas == 0 {
			return fmt.Sprintf("Deployment %s has no ready pod", name)
		}
		if !leads && slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, electsLeader) {
			return fmt.Sprintf("no pod of Deployment %s holds the Lease %s", name, c.kind.Lease)
		}
	}
	return ""
}

func electsLeader(container corev1.Container) bool {
	return slices.ContainsFunc(slices.Concat(container.Command, container.Args), func(arg string) bool {
		flag := strings.TrimSuffix(strings.TrimLeft(arg, "-"), "=true")
		return flag == "leader-elect" || flag == "enable-leader-election"
	})
}
