package apply

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

func TestAFailedReadIsReportedAndKeepsTheVariant(t *testing.T) {
	outOfOrder, missing := errors.New("out of order"), apierrors.NewNotFound(corev1.Resource("persistentvolumeclaims"), "data")
	onNode, restricted := workload.Variant{Target: placement.Target{Node: "a"}}, workload.Variant{Restricted: true}
	for name, test := range map[string]struct {
		claim           string
		variant         workload.Variant
		running, edited bool
		err             error
		reason          string
	}{
		"a claim that cannot be read":     {claim: "data", variant: onNode, err: outOfOrder, reason: "PlacementFailed"},
		"a missing claim":                 {claim: "data", variant: onNode, err: missing, reason: "ClaimNotFound"},
		"a namespace that cannot be read": {variant: restricted, edited: true, err: outOfOrder, reason: "NamespaceUnknown"},
		"a running pod needs no read":     {claim: "data", variant: onNode, running: true, err: outOfOrder},
	} {
		deployments := &Deployments{server: fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
			Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
				return test.err
			},
		}).Build()}
		viewer := workload.Viewer{Inputs: "before", Claim: test.claim, NearClaim: true, Generated: true}
		deployed := workload.Deployed{Deployment: viewer.Desired(test.variant).New()}
		if test.running {
			deployed.Pods = []*corev1.Pod{{Status: corev1.PodStatus{Phase: corev1.PodRunning}}}
		}
		if test.edited {
			viewer.Inputs = "after"
		}
		report := &reconciler.Report{}
		got := deployments.chooseVariant(t.Context(), deployed.Deployment, viewer, deployed, report)
		if problem, _ := report.Summary(); problem.Reason != test.reason || got != test.variant {
			t.Errorf("%s: it reports %+v and chooses %+v", name, problem, got)
		}
	}
}

func TestOtherPodsAreListedAgainOnlyOnceTheViewerHasOne(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{}
	claim.Name, claim.Spec.AccessModes = "data", []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	deployments := &Deployments{server: fake.NewClientBuilder().WithObjects(claim).WithInterceptorFuncs(interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
			return errors.New("out of order")
		},
	}).Build()}
	viewer := workload.Viewer{Claim: claim.Name, NearClaim: true}
	for reason, pods := range map[string][]*corev1.Pod{"": nil, "PlacementFailed": {{}}} {
		deployed, report := workload.Deployed{Deployment: viewer.Desired(workload.Variant{}).New(), Pods: pods}, &reconciler.Report{}
		deployments.chooseVariant(t.Context(), deployed.Deployment, viewer, deployed, report)
		if problem, _ := report.Summary(); problem.Reason != reason {
			t.Errorf("with %d pods, it reports %+v", len(pods), problem)
		}
	}
}
