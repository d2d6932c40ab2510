package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// attachment is what one gateway does with a route.
type attachment struct {
	gateway client.ObjectKey
	// Outcome is Ready for a route that is served, and for one against which nothing can be read.
	Outcome
	presence gateways.Presence
	// unread is what kept the gateway, or the labels by which it admits routes, from being read.
	unread    error
	addresses []gateways.Address
	// unproven says why the Gateway cannot yet be trusted to replace another.
	unproven     string
	joinsIngress bool
}

// gatewaySource is where gateways are read: a publisher's caches, or the API server.
type gatewaySource struct {
	get func(ctx context.Context, key client.ObjectKey, into client.Object) (gateways.Presence, error)
	// labelsOf may be nil, if the addresses need not be exact. Every listener then admits the route.
	labelsOf func(ctx context.Context, namespace string) (labels.Set, error)
}

func (v virtualService) attach(ctx context.Context, source gatewaySource) (all []attachment) {
	for _, entry := range v.Spec.GetGateways() {
		if entry != "mesh" {
			all = append(all, source.toIstioGateway(ctx, v.VirtualService, gateways.IstioKey(entry, v.Namespace)))
		}
	}
	return all
}

func (h httpRoute) attach(ctx context.Context, source gatewaySource) (all []attachment) {
	for _, ref := range h.Spec.ParentRefs {
		if ptr.Deref(ref.Kind, "Gateway") == "Gateway" {
			all = append(all, source.toGateway(ctx, h.HTTPRoute, parentOf(ref, h.Namespace)))
		}
	}
	return all
}

// toIstioGateway goes by the gateway's spec, since Istio writes no reliable status.
func (s gatewaySource) toIstioGateway(ctx context.Context, route *istiov1.VirtualService, key client.ObjectKey) attachment {
	gateway, hosts := &istiov1.Gateway{}, route.Spec.GetHosts()
	a := attachment{gateway: key, Outcome: Outcome{State: Ready, Reason: reason.Published, Message: "VirtualService " + route.Name + " is stored"}}
	a.presence, a.unread = s.get(ctx, key, gateway)
	a.addresses = gateways.OfIstio(gateway, route.Namespace, hosts)
	switch {
	case len(a.addresses) > 0:
		a.Served = metav1.ConditionTrue
	case a.presence == gateways.Missing:
		a.Outcome = notServed(Refused, reason.GatewayNotFound, fmt.Sprintf("Istio Gateway %s does not exist", key))
	case a.presence == gateways.Found:
		a.Outcome = notServed(Refused, reason.NoMatchingHost,
			fmt.Sprintf("Istio Gateway %s has no HTTP or HTTPS server for the hosts %q in namespace %s", key, hosts, route.Namespace))
	}
	return a
}

// toGateway combines the Gateway's own status with the status that it reports for the route.
func (s gatewaySource) toGateway(ctx context.Context, route *gatewayv1.HTTPRoute, p parent) attachment {
	gateway := &gatewayv1.Gateway{}
	a := attachment{gateway: p.key, Outcome: acceptance(route, p)}
	a.presence, a.unread = s.get(ctx, p.key, gateway)
	if a.presence == gateways.Missing {
		a.Outcome = notServed(Refused, reason.GatewayNotFound, p.String()+" does not exist")
	}
	if a.presence != gateways.Found {
		return a
	}
	listeners := slices.DeleteFunc(slices.Clone(gateway.Spec.Listeners), func(listener gatewayv1.Listener) bool {
		return p.section != "" && p.section != string(listener.Name)
	})
	working := slices.DeleteFunc(slices.Clone(listeners), func(listener gatewayv1.Listener) bool { return gateways.IsBroken(gateway, listener) })
	namespaceLabels := sync.OnceValue(func() (found labels.Set) {
		found, a.unread = s.labelsOf(ctx, route.Namespace)
		return found
	})
	for _, listener := range working {
		// If the route can have only this listener, its acceptance shows whether the listener admits it.
		if len(listeners) == 1 || s.labelsOf == nil || gateways.Admits(gateway, listener, route.Namespace, namespaceLabels) {
			a.addresses = append(a.addresses, gateways.OfListener(listener, httpRoute{route}.hosts())...)
		}
	}
	notProgrammed := gateways.NotProgrammed(gateway)
	a.unproven, a.joinsIngress = cmp.Or(notProgrammed, gateways.Outdated(gateway)), gateways.JoinsIngress(gateway)
	switch {
	case a.State == Refused:
	case gateways.LacksOnlyAddress(gateway):
		a.Warnings = []string{"Requests may arrive only by a node port or a port-forward, since " + notProgrammed}
	case gateways.IsDown(gateway) || notProgrammed != "" && a.State == Pending:
		a.Outcome = notServed(Pending, reason.GatewayNotProgrammed, notProgrammed)
	case len(working) == 0 && len(listeners) > 0:
		a.Outcome = notServed(Pending, reason.GatewayNotProgrammed, p.String()+" reports that no listener for the route works")
	}
	return a
}

func notServed(state State, why, message string) Outcome {
	return Outcome{State: state, Reason: why, Message: message, Served: metav1.ConditionFalse}
}
