package publish

import (
	"context"
	"fmt"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// Attachment is the state of a stored route on one of the gateways that it names.
type Attachment struct {
	// Gateway is Istio's for a VirtualService, and the Gateway API's for an HTTPRoute.
	Gateway client.ObjectKey
	// Outcome has a state, a reason and a message.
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
	switch route := route.(type) {
	case *istiov1.VirtualService:
		for _, entry := range route.Spec.GetGateways() {
			if entry != "mesh" {
				attachments = append(attachments, inspectVirtualService(ctx, reader, route, gateways.IstioKey(entry, route.Namespace)))
			}
		}
	case *gatewayv1.HTTPRoute:
		for _, ref := range route.Spec.ParentRefs {
			if ptr.Deref(ref.Kind, "Gateway") == "Gateway" {
				key := client.ObjectKey{Namespace: string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(route.Namespace))), Name: string(ref.Name)}
				attachments = append(attachments, inspectHTTPRoute(ctx, reader, route, parent{key, string(ptr.Deref(ref.SectionName, ""))}))
			}
		}
	}
	return attachments
}

func inspectVirtualService(ctx context.Context, reader client.Reader, route *istiov1.VirtualService, key client.ObjectKey) Attachment {
	gateway := &istiov1.Gateway{}
	a := Attachment{Gateway: key, Hosts: route.Spec.GetHosts(), Outcome: Outcome{State: Ready, Reason: reason.Published, Message: "VirtualService " + route.Name + " is stored"}}
	if !a.read(ctx, reader, gateway, "Istio Gateway") {
		return a
	}
	if served := gateways.OfIstio(gateway, route.Namespace, a.Hosts); len(served) > 0 {
		a.Hosts, a.Ports = split(served)
	} else {
		a.Outcome = Outcome{State: Refused, Reason: reason.NoMatchingHost, Message: noServerFor(key.String(), route)}
	}
	return a
}

func inspectHTTPRoute(ctx context.Context, reader client.Reader, route *gatewayv1.HTTPRoute, p parent) Attachment {
	gateway := &gatewayv1.Gateway{}
	a := Attachment{Gateway: p.key, Hosts: httpRouteHosts(route), Outcome: parentVerdict(route, p)}
	if !a.read(ctx, reader, gateway, "Gateway") {
		return a
	}
	if meta.IsStatusConditionFalse(gateway.Status.Conditions, string(gatewayv1.GatewayConditionProgrammed)) ||
		a.Outcome.Reason == reason.AwaitingGateway && gateways.NotProgrammed(gateway) != "" {
		a.Outcome = Outcome{State: Pending, Reason: reason.GatewayNotProgrammed, Message: gateways.NotProgrammed(gateway)}
	}
	labelsOf := func() labels.Set {
		namespace := &corev1.Namespace{}
		_ = reader.Get(ctx, client.ObjectKey{Name: route.Namespace}, namespace) // if it is hidden, the route's own hosts stay
		return namespace.Labels
	}
	var served []gateways.Address
	for _, listener := range gateway.Spec.Listeners {
		if (p.section == "" || p.section == string(listener.Name)) && gateways.Admits(gateway, listener, route.Namespace, labelsOf) {
			served = append(served, gateways.OfListener(listener, a.Hosts)...)
		}
	}
	if len(served) > 0 {
		a.Hosts, a.Ports = split(served)
	}
	return a
}

// read reports whether it has filled the gateway.
func (a *Attachment) read(ctx context.Context, reader client.Reader, gateway client.Object, kind string) bool {
	err := reader.Get(ctx, a.Gateway, gateway)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		a.Outcome = Outcome{State: Refused, Reason: reason.GatewayNotFound, Message: fmt.Sprintf("%s %s does not exist", kind, a.Gateway)}
	} else {
		a.Unread = err
	}
	return err == nil
}

func split(addresses []gateways.Address) (hosts []string, ports []int) {
	for _, address := range addresses {
		hosts, ports = append(hosts, address.Host), append(ports, address.Port)
	}
	return hosts, ports
}

func noServerFor(gateway string, route *istiov1.VirtualService) string {
	return fmt.Sprintf("Istio Gateway %s has no HTTP or HTTPS server for the hosts %q in namespace %s", gateway, route.Spec.GetHosts(), route.Namespace)
}
