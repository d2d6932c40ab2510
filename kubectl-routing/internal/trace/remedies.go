package trace

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

const (
	reasonBackendNotFound = string(gatewayv1.RouteReasonBackendNotFound)
	reasonRefNotPermitted = string(gatewayv1.RouteReasonRefNotPermitted)
	reasonControllerDown  = "ControllerNotRunning"
)

// remedies are for the reasons that a controller, a gateway or a kubelet gives.
var remedies = map[string]string{
	routes.NotReconciled:        "Check that its controller runs and holds its lease.",
	reasonControllerDown:        "Scale the controller's Deployment up, or read its log; see KubeflowRoutingNoLeader in docs/guides/runbooks.md.",
	reason.GatewayNotFound:      "Create it, or correct ISTIO_GATEWAY, or K8S_GATEWAY_NAME and K8S_GATEWAY_NAMESPACE, in the controller's settings.",
	reason.GatewayNotProgrammed: "Check that the controller of the Gateway's class runs, and read the Gateway's conditions.",
	reason.NoMatchingHost:       "Use a host that is served, or add it to the gateway's hosts and to the route's. Ours come from ROUTE_HOSTS.",
	reason.AwaitingGateway:      "Check that the controller of the Gateway's class runs, and that it watches the route's namespace.",
	reason.KindNotServed:        "Install the CRD that the message names, or turn that back end off.",
	reason.KindForbidden:        "Apply the controller's ClusterRole again.",
	reason.RouteRejected:        "Change the admission policy or the quota that the message names. The controller retries.",
	reason.RouteProtected:       "Move that protection elsewhere, then delete the existing route.",
	reason.InvalidRoute:         "Correct the field that the message names.",
	reason.WaypointNotReady:     "Apply config/components/shared-waypoint or profile-waypoint, and check the waypoint's Gateway and pods.",
	reason.OutsideMesh:          "Label the namespace for sidecars or for ambient mode, remove the pod's opt-out, and restart the server.",
	reason.NoGrants:             "Restore the profile's AuthorizationPolicy for its owner.",
	reason.NoDefaultDeny:        "Apply the waypoint's default deny, and remove any ALLOW rule on the waypoint that has no from.",
	reason.UnenforcedPolicy:     "Give that policy targetRefs, so that the waypoint enforces it, or narrow its selector.",
	reason.LabelTaken:           "Remove that label from the Service.",

	string(gatewayv1.RouteReasonNotAllowedByListeners):      "Admit the route's namespace in the allowedRoutes of the Gateway's listener.",
	string(gatewayv1.RouteReasonNoMatchingListenerHostname): "Make the listener's hostname and the route's agree. Ours come from ROUTE_HOSTS.",
	string(gatewayv1.RouteReasonNoMatchingParent):           "Name a listener that the Gateway has. Ours comes from K8S_GATEWAY_SECTION.",
	reasonRefNotPermitted:                                   "Create a ReferenceGrant in the Service's namespace, and check that the gateway may read it.",
	reasonBackendNotFound:                                   "Create the back end, or correct its name and port in the route.",

	diagnosis.ReasonNotCreated:      "Raise the quota, or change the spec to what admission asks for.",
	diagnosis.ReasonOutOfMemory:     "Raise the memory limit.",
	diagnosis.ReasonEvicted:         "If a resource ran out, raise the request for it.",
	"NodeLost":                      "Bring the node back, or delete its Node object so that the pod starts elsewhere.",
	corev1.PodReasonUnschedulable:   "Ask for less, or make room on a node.",
	corev1.PodReasonSchedulingGated: "Wait for the queue, or raise its quota.",
	"ImagePullBackOff":              "Correct the image's name, or add a pull Secret.",
	"CrashLoopBackOff":              "Read the container's log with kubectl logs --previous.",
	"CreateContainerConfigError":    "Create the Secret or ConfigMap that the message names, or correct the spec.",
	"FailedMount":                   "Create what the message names, or remove the volume.",
}

func remedy(why string) string {
	return cmp.Or(remedies[why], "Correct what the message names; docs/reference/reasons.md has more.")
}
