package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
)

// gap is what would stop being served if the VirtualService were deleted and only the HTTPRoute remained.
type gap struct {
	// cause is empty if there is none.
	cause string
	// onOneIngress means that the two kinds share an ingress, so real requests are known to hit the gap.
	onOneIngress bool
}

// gap compares the addresses at which each kind is served. It finds no gap if RBAC forbids reading a gateway.
func (c *call) gap(ctx context.Context, service desired) gap {
	unknown := gap{cause: "the gateways cannot be read just now"}
	successor, err := c.buildHTTPRoute(ctx, service.route)
	if err != nil {
		return gap{cause: "there is no HTTPRoute to replace it"} // the HTTPRoute's outcome has the error
	}
	source := c.cachedGateways()
	var old, served []gateways.Address
	for _, a := range view(service.object).attach(ctx, source) {
		if a.presence == gateways.Unknown {
			return unknown
		}
		old = append(old, a.addresses...)
	}
	if len(old) > 0 {
		source.labelsOf = c.labelsOf
	}
	var names []string
	var unproven gap
	onOneIngress := false
	for _, a := range view(successor).attach(ctx, source) {
		switch {
		case a.presence == gateways.Unknown:
			return unknown
		case a.presence == gateways.Hidden:
			return gap{}
		case a.unread != nil:
			if !apierrors.IsForbidden(a.unread) {
				c.retry(a.unread)
			}
			return gap{cause: a.unread.Error()}
		}
		served = append(served, a.addresses...)
		names = append(names, "Gateway "+a.gateway.String())
		unproven.cause = cmp.Or(unproven.cause, a.unproven)
		onOneIngress = onOneIngress || a.joinsIngress
	}
	return cmp.Or(compare(old, served, strings.Join(names, " or "), onOneIngress), unproven)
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
func (c *call) labelsOf(ctx context.Context, namespace string) (labels.Set, error) {
	var found corev1.NamespaceList
	if err := c.owners.Server.List(ctx, &found, client.MatchingFields{"metadata.name": namespace}); err != nil {
		return nil, fmt.Errorf("the labels by which listeners admit namespace %s cannot be read: %w", namespace, err)
	}
	if len(found.Items) == 0 {
		return nil, nil
	}
	return found.Items[0].Labels, nil
}
