package routes

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// IngressLabel has a gateway send a Service's requests through its waypoint.
const IngressLabel = "istio.io/ingress-use-waypoint"

// WaypointOf returns the waypoint that the Service's labels name, or else its namespace's. The name
// is empty if there is none.
func WaypointOf(service *corev1.Service, namespace *corev1.Namespace) (waypoint client.ObjectKey, forIngress bool) {
	const nameLabel = "istio.io/use-waypoint"
	labels := service.Labels
	if labels[nameLabel] == "" {
		labels = namespace.Labels
	}
	if name := labels[nameLabel]; name == "" || name == "none" {
		return client.ObjectKey{}, false
	}
	forIngress, _ = strconv.ParseBool(cmp.Or(service.Labels[IngressLabel], namespace.Labels[IngressLabel]))
	return client.ObjectKey{Namespace: cmp.Or(labels[nameLabel+"-namespace"], service.Namespace), Name: labels[nameLabel]}, forIngress
}
