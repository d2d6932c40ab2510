package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
)

// gap is what would stop being served if the VirtualService were deleted and only the HTTPRoute remained.
type gap struct {
	// cause is empty if there is none.
	cause string
	// onOneIngress means that the two kinds share an ingress, so real requests are known to hit the gap.
	onOneIngress bool
}

// gap compares the addresses at which each kind is served. It finds no gap if RBAC forbids reading a
// gateway. With an error it also returns a cause, and the caller should retry.
func (g *gatewayReader) gap(ctx context.Context, namespace string, route routing.Route, service *istiov1.VirtualService) (gap, error) {
	old := g.istioAttachmentOf(ctx, namespace, service)
	var served []gateways.Address
	var names []string
	var outdated gap
	onOneIngress := false
	for _, p := range g.parentsOf(namespace, route) {
		gateway, presence := g.read(ctx, p)
		switch {
		case presence == gateways.Unknown || old.unknown:
			return gap{cause: "the gateways cannot be read just now"}, nil
		case presence == gateways.Hidden:
			return gap{}, nil
		// When the CRDs have just been installed, the HTTPRoute CRD may be noticed before the Gateway CRD.
		case presence != gateways.Found && len(old.addresses) > 0:
			return gap{cause: p.String() + " does not exist"}, nil
		case presence == gateways.Found && gateways.NotProgrammed(gateway) != "":
			return gap{cause: gateways.NotProgrammed(gateway)}, nil
		case len(old.addresses) == 0:
			continue
		case gateways.IsOutdated(gateway):
			outdated.cause = p.String() + " has not reported on its latest change"
		}
		addresses, err := g.addressesOf(ctx, gateway, p.section, cmp.Or(route.Namespace, g.settings.HTTPRouteNamespace, namespace), service.Spec.GetHosts())
		if apierrors.IsForbidden(err) {
			return gap{cause: err.Error()}, nil
		}
		if err != nil {
			return gap{cause: err.Error()}, err
		}
		served, names, onOneIngress = append(served, addresses...), append(names, p.String()), onOneIngress || gateways.JoinsIngress(gateway)
	}
	return cmp.Or(compare(old.addresses, served, strings.Join(names, " or "), onOneIngress), outdated), nil
}

// addressesOf returns where the Gateway serves an accepted HTTPRoute that has the namespace and hosts.
func (g *gatewayReader) addressesOf(ctx context.Context, gateway *gatewayv1.Gateway, section, namespace string, hosts []string) (served []gateways.Address, err error) {
	namespaceLabels := sync.OnceValue(func() (found labels.Set) {
		found, err = g.labelsOf(ctx, namespace)
		return found
	})
	for _, listener := range gateway.Spec.Listeners {
		chosen := section == string(listener.Name)
		if !chosen && section != "" || gateways.IsBroken(gateway, listener) {
			continue
		}
		// If the route could have only this listener, its acceptance shows that the listener admits it.
		if chosen || len(gateway.Spec.Listeners) == 1 || gateways.Admits(gateway, listener, namespace, namespaceLabels) {
			served = append(served, gateways.OfListener(listener, hosts)...)
		}
	}
	return served, err
}

// compare does not let a wildcard cover a named host: on one ingress, a route for a named host hides every
// route for "*".
func compare(old, served []gateways.Address, gateway string, onOneIngress bool) gap {
	var causes []string
	for _, address := range old {
		if !slices.Contains(served, address) {
			causes = append(causes, fmt.Sprintf("%s has no listener that serves the HTTPRoute at %s", gateway, address))
		} else if address.TLS && onOneIngress {
			causes = append(causes, fmt.Sprintf("an Istio Gateway still has a server for %s, where one ingress cannot serve both kinds of route", address))
		}
	}
	slices.Sort(causes)
	return gap{cause: strings.Join(slices.Compact(causes), ", and "), onOneIngress: onOneIngress && len(causes) > 0}
}

// labelsOf uses a list, since a controller may have the list permission on namespaces and not get.
func (g *gatewayReader) labelsOf(ctx context.Context, namespace string) (labels.Set, error) {
	var found corev1.NamespaceList
	if err := g.server.List(ctx, &found, client.MatchingFields{"metadata.name": namespace}); err != nil {
		return nil, fmt.Errorf("the labels by which listeners admit namespace %s cannot be read: %w", namespace, err)
	}
	if len(found.Items) == 0 {
		return nil, nil
	}
	return found.Items[0].Labels, nil
}
