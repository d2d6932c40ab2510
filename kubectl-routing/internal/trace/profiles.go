package trace

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// outsideProfiles is for a search of the whole cluster, since a tenant can give any object the platform's names and labels.
func outsideProfiles[T any, P interface {
	*T
	metav1.Object
}](ctx context.Context, t *tracer, objects []T) []T {
	return slices.DeleteFunc(slices.Clone(objects), func(object T) bool { return t.inProfile(ctx, P(&object).GetNamespace()) })
}

func (t *tracer) inProfile(ctx context.Context, name string) bool {
	namespace := &corev1.Namespace{}
	return t.cluster.Get(ctx, client.ObjectKey{Name: name}, namespace) == nil && isProfile(namespace)
}

// tenantsMayWrite is false only for the cluster's scope, and for a namespace that is known to be no profile and to
// have none of Kubeflow's servers.
func (t *tracer) tenantsMayWrite(ctx context.Context, name string) bool {
	hasServer := func(route routes.Route) bool { return route.IsServers() && route.Owner.Namespace == name }
	namespace := &corev1.Namespace{}
	return name != "" && (t.cluster.Get(ctx, client.ObjectKey{Name: name}, namespace) != nil || isProfile(namespace) || slices.ContainsFunc(t.all, hasServer))
}

// isProfile goes by what Kubeflow's profile controller writes.
func isProfile(namespace *corev1.Namespace) bool {
	return namespace.Labels["app.kubernetes.io/part-of"] == "kubeflow-profile" ||
		slices.ContainsFunc(namespace.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == "Profile" })
}
