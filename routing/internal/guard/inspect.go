package guard

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
)

// MeshOf is for ambient.MeshOf.
func MeshOf(namespace *corev1.Namespace, pods []corev1.Pod) (enrolled, bySidecar, byZtunnel bool) {
	plane, _ := dataplaneOf(namespace.Labels, pods)
	return isEnrolled(namespace.Labels), plane == sidecars, plane == ztunnel
}

// WhyNotReady says why a waypoint cannot serve the namespace's Services, or returns "".
func WhyNotReady(gateway *gatewayv1.Gateway, namespace *corev1.Namespace) string {
	w := waypoint{namespace: gateway.Namespace, name: gateway.Name}
	return cmp.Or(w.checkReady(gateway, gateways.Found, namespace.Name, namespace.Labels), &problem{}).message
}

// WhyUnchecked says why requests to a port of the Service do, or may, bypass the pod's sidecar, or returns "".
func WhyUnchecked(pod *corev1.Pod, service *corev1.Service) (why string, certain bool) {
	action, found := judgeSidecar(pod, service)
	return cmp.Or(found, &problem{}).message, action == Withdraw
}
