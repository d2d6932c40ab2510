package ambient

import (
	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
)

// MeshOf says whether the namespace is in ambient mode, and whether a sidecar or ztunnel checks the requests to
// the pods. With neither, they are outside the mesh. Without a pod, it says what the next one would get. It is
// for tools that explain a route, and goes by the same evidence as a publisher.
func MeshOf(namespace *corev1.Namespace, pods ...corev1.Pod) (enrolled, bySidecar, byZtunnel bool) {
	return guard.MeshOf(namespace, pods)
}

// WhyNotReady says why a waypoint cannot serve the namespace's Services, or returns "".
func WhyNotReady(gateway *gatewayv1.Gateway, namespace *corev1.Namespace) string {
	return guard.WhyNotReady(gateway, namespace)
}

// WhyUnchecked says why requests to a port of the Service do, or may, bypass the pod's sidecar, or returns "".
func WhyUnchecked(pod *corev1.Pod, service *corev1.Service) (why string, certain bool) {
	return guard.WhyUnchecked(pod, service)
}
