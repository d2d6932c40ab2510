package guard

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// CustomPolicy is an AuthorizationPolicy that has a proxy ask an external service, such as Authorino.
type CustomPolicy struct{ policy }

// EmptyPolicy returns an AuthorizationPolicy to watch.
func EmptyPolicy() *unstructured.Unstructured { return untyped.Empty(policyKind) }

// AsCustom reports whether the object is a CUSTOM policy, other than a dry run.
func AsCustom(object client.Object) (CustomPolicy, bool) {
	whole, isWhole := object.(*unstructured.Unstructured)
	p := CustomPolicy{policy{whole}}
	return p, isWhole && p.action() == "CUSTOM" && !p.isDryRun()
}

// Provider names the service in the mesh configuration.
func (p CustomPolicy) Provider() string {
	return untyped.Field[string](p.Object, "spec", "provider", "name")
}

// Rules say which requests the service is asked about.
func (p CustomPolicy) Rules() []any { return p.rules() }

// IsReliable reports whether Istio certainly enforces the policy, and it is not being deleted.
func (p CustomPolicy) IsReliable() bool { return p.isReliable() }

// AppliesToPod is about a sidecar or a gateway's pod, and a policy of its namespace or the root namespace.
func (p CustomPolicy) AppliesToPod(pod *corev1.Pod) bool {
	return len(p.targets()) == 0 && p.selects(pod.Labels)
}

// AppliesToGateway is about a Gateway of the Gateway API.
func (p CustomPolicy) AppliesToGateway(gateway client.ObjectKey) bool {
	return p.GetNamespace() == gateway.Namespace && slices.Contains(p.targets(), target{gatewayv1.GroupName, "Gateway", gateway.Name})
}

// AppliesToWaypoint is about the requests to a Service through the waypoint of the settings.
func (p CustomPolicy) AppliesToWaypoint(service client.ObjectKey, settings routing.Settings) bool {
	return waypointFor(service.Namespace, settings).obeys(p.policy) ||
		p.GetNamespace() == service.Namespace && slices.Contains(p.targets(), target{"", "Service", service.Name})
}

// WaypointNamespace returns where the waypoint of a namespace's Services is, or "".
func WaypointNamespace(namespace string, settings routing.Settings) string {
	return waypointFor(namespace, settings).namespace
}

// HasSidecar reports whether Istio has injected one.
func HasSidecar(pod *corev1.Pod) bool { return hasSidecar(pod) }

// IsCaptured reports whether the pod is in ambient mode.
func IsCaptured(pod *corev1.Pod) bool { return pod.Annotations[redirectionKey] == "enabled" }

// ThroughSidecar returns Publish if the Service's requests pass the pod's sidecar, Withdraw if not, and otherwise Hold.
func ThroughSidecar(pod *corev1.Pod, service *corev1.Service) Action {
	if !hasSidecar(pod) {
		return Withdraw
	}
	action, _ := judgeSidecar(pod, service)
	return action
}
