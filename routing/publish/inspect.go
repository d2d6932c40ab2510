package publish

import (
	"context"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
)

// Attachment is the state of a stored route on one of the gateways that it names.
type Attachment struct {
	// Gateway is Istio's for a VirtualService, and the Gateway API's for an HTTPRoute.
	Gateway client.ObjectKey
	// Outcome has a state, a reason, a message and warnings, and says whether the route is served.
	Outcome Outcome
	// Hosts are those on which the gateway would serve the route. Each may start with "*".
	Hosts []string
	// Ports are those of the listeners that would, if any.
	Ports []int
	// Unread is set if the gateway could not be read. The other fields then come from the route alone.
	Unread error
}

// Inspect evaluates any stored VirtualService or HTTPRoute as a publisher evaluates its own. It is for
// tools, and only reads.
func Inspect(ctx context.Context, reader client.Reader, route client.Object) (attachments []Attachment) {
	source := gatewaySource{
		get: func(ctx context.Context, key client.ObjectKey, into client.Object) (gateways.Presence, error) {
			switch err := reader.Get(ctx, key, into); {
			case err == nil:
				return gateways.Found, nil
			case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
				return gateways.Missing, nil
			default:
				return gateways.Unknown, err
			}
		},
		labelsOf: func(ctx context.Context, name string) (labels.Set, error) {
			namespace := &corev1.Namespace{}
			_ = reader.Get(ctx, client.ObjectKey{Name: name}, namespace) // if it is hidden, the route's own hosts stay
			return namespace.Labels, nil
		},
	}
	for _, a := range source.attach(ctx, route) {
		found := Attachment{Gateway: a.gateway, Outcome: a.Outcome, Unread: a.unread}
		for _, address := range a.addresses {
			found.Hosts, found.Ports = append(found.Hosts, address.Host), append(found.Ports, address.Port)
		}
		if found.Hosts == nil {
			found.Hosts = hostsOf(route)
		}
		attachments = append(attachments, found)
	}
	return attachments
}

func hostsOf(route client.Object) []string {
	switch route := route.(type) {
	case *istiov1.VirtualService:
		return route.Spec.GetHosts()
	case *gatewayv1.HTTPRoute:
		return httpRouteHosts(route)
	}
	return nil
}
