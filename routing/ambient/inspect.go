package ambient

import (
	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
)

// Mesh says how a pod is in the mesh. It is for tools that explain a route.
type Mesh struct {
	// Enrolled says that the namespace is in ambient mode.
	Enrolled bool
	// Sidecar or Ztunnel checks the requests to the pod. With neither, it is outside the mesh.
	Sidecar, Ztunnel bool
}

// MeshOf goes by the same evidence as a publisher. Without a pod, it says what the next one would get.
func MeshOf(namespace *corev1.Namespace, pods ...corev1.Pod) (mesh Mesh) {
	mesh.Enrolled, mesh.Sidecar, mesh.Ztunnel = guard.MeshOf(namespace, pods)
	return mesh
}

// WhyNotReady says why a waypoint cannot serve the namespace's Services, or returns "".
func WhyNotReady(gateway *gatewayv1.Gateway, namespace *corev1.Namespace) string {
	return guard.WhyNotReady(gateway, namespace)
}

// WhyUnchecked says why requests to a port of the Service do, or may, bypass the pod's sidecar, or returns "".
func WhyUnchecked(pod *corev1.Pod, service *corev1.Service) (why string, certain bool) {
	return guard.WhyUnchecked(pod, service)
}
