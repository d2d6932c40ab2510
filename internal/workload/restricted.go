package workload

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

const (
	enforceLabel = "pod-security.kubernetes.io/enforce"
	// The user and group of Kubeflow's notebook images, who own the files on most claims.
	notebookUser, notebookGroup = 1000, 100
)

// There is no fsGroup, with which the kubelet would change the group of every file on the claim.
func restrictedPod() *corev1.PodSecurityContext {
	return &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(notebookUser)), RunAsGroup: new(int64(notebookGroup)),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

// restrict makes a pod pass the restricted level of Pod Security.
func restrict(spec *corev1.PodSpec) {
	spec.SecurityContext = restrictedPod()
	for i := range spec.Containers {
		spec.Containers[i].SecurityContext = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}
	}
}

func isRestricted(live *appsv1.Deployment) bool {
	return live != nil && equality.Semantic.DeepEqual(live.Spec.Template.Spec.SecurityContext, restrictedPod())
}

// refusedAsUnrestricted also knows of a level that is the cluster's default, which no label shows.
func (d Deployed) refusedAsUnrestricted() bool {
	return strings.Contains(d.Refusal(), `violates PodSecurity "restricted`)
}

// mustRestrict reads the namespace, for a template that is about to be written.
func (d *Deployments) mustRestrict(ctx context.Context, owner client.Object, deployed Deployed, report *reconciler.Report) bool {
	namespace := &corev1.Namespace{}
	if err := d.server.Get(ctx, client.ObjectKey{Name: owner.GetNamespace()}, namespace); err != nil {
		report.Fail("NamespaceUnknown", fmt.Errorf("read the namespace's Pod Security level: %w", err))
		return isRestricted(deployed.Deployment)
	}
	return namespace.Labels[enforceLabel] == "restricted" || deployed.refusedAsUnrestricted()
}
