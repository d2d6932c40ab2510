package trace

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// isProfile goes by what Kubeflow's profile controller writes.
func isProfile(namespace *corev1.Namespace) bool {
	return namespace.Labels["app.kubernetes.io/part-of"] == "kubeflow-profile" ||
		slices.ContainsFunc(namespace.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == "Profile" })
}
