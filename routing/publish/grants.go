package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
)

// The Gateway API has served v1 only since 1.5.
type referenceGrant = gatewayv1beta1.ReferenceGrant

// A gateway watches routes and grants separately. If it saw a grant deleted before the route that needed it,
// it would answer 500. So the publisher keeps an unused grant for this long.
const grantGrace = 2 * time.Second

// grantSet keeps the ReferenceGrants that let owners' HTTPRoutes reach back ends in other namespaces.
type grantSet struct {
	*childset.Set[*referenceGrant]
	// unused has, by UID, the time at which each grant that no route needs may go.
	unused *cache.Expiring
}

func newGrantSet(p *Publisher) (*grantSet, error) {
	expected := p.settings.UseGatewayAPI && (p.settings.HTTPRouteNamespace != "" || len(p.namespaces) > 0)
	set, err := childset.New(p.owners, &referenceGrant{}, childset.Options{Name: p.name, Remote: true, Namespaces: p.namespaces, Unwanted: !expected})
	return &grantSet{set, cache.NewExpiring()}, err
}

// grants are one owner's, during one call. A nil one is for a kind of route that needs none.
type grants struct {
	*childset.Children[*referenceGrant]
	call *call
}

// buildGrant admits the HTTPRoutes of one namespace to one back end, and to nothing else.
func buildGrant(owner client.Object, from string, to routing.Backend) *referenceGrant {
	name := to.Name + ".from." + from
	if !isService(to) {
		name = strings.ToLower(to.Kind) + "." + name
	}
	if owner.GetNamespace() != "" && owner.GetNamespace() != to.Namespace {
		name = owner.GetNamespace() + "." + name
	}
	return &referenceGrant{ObjectMeta: metav1.ObjectMeta{Namespace: to.Namespace, Name: name}, Spec: gatewayv1beta1.ReferenceGrantSpec{
		From: []gatewayv1beta1.ReferenceGrantFrom{{Group: gatewayv1.GroupName, Kind: "HTTPRoute", Namespace: gatewayv1.Namespace(from)}},
		To:   []gatewayv1beta1.ReferenceGrantTo{{Group: gatewayv1.Group(to.Group), Kind: gatewayv1.Kind(to.Kind), Name: ptr.To(gatewayv1.ObjectName(to.Name))}},
	}}
}

func copyGrant(desired, target *referenceGrant) bool {
	changed := !equality.Semantic.DeepEqual(desired.Spec, target.Spec)
	target.Spec = *desired.Spec.DeepCopy()
	return changed
}

// allow writes the grants for a route whose object is in the namespace from, and returns them as
// "namespace/name". It skips a namespace that the publisher may not write, whose owner must create the grant.
func (g *grants) allow(ctx context.Context, route routing.Route, from string) (written []string, _ error) {
	if g == nil {
		return nil, nil
	}
	owner := g.call.owner
	for _, to := range route.Backends() {
		to.Namespace = cmp.Or(to.Namespace, owner.GetNamespace(), from)
		if to.Namespace == from || !mayWriteIn(to.Namespace, owner, g.Namespaces) {
			continue
		}
		desired := buildGrant(owner, from, to)
		applied, err := g.Apply(ctx, childset.Child[*referenceGrant]{
			Desired: desired, Copy: copyGrant,
			Is: func(found *referenceGrant) bool {
				return found.Name == desired.Name || found.Name == g.FallbackName(owner, desired.Name)
			},
		})
		if err != nil {
			return nil, err
		}
		g.call.grants.unused.Delete(applied.Object.UID)
		written = append(written, client.ObjectKeyFromObject(applied.Object).String())
	}
	return written, nil
}

// deleteUnused removes the owner's other grants once their grace has passed, and requeues it until then.
func (g *grants) deleteUnused(ctx context.Context, used []string) error {
	if g == nil {
		return nil
	}
	existing, err := g.List(ctx)
	for _, grant := range existing {
		if slices.Contains(used, client.ObjectKeyFromObject(grant).String()) {
			continue
		}
		left := g.graceLeft(grant)
		if left <= 0 || !g.call.owners.RequeueAfter(g.call.record.Key, left) {
			err = errors.Join(err, g.Delete(ctx, grant))
		}
	}
	return fault.OfCleanUp(err, false)
}

func (g *grants) graceLeft(grant *referenceGrant) time.Duration {
	stored, _ := g.call.grants.unused.Get(grant.UID)
	if end, known := stored.(time.Time); known {
		return time.Until(end)
	}
	g.call.grants.unused.Set(grant.UID, time.Now().Add(grantGrace), time.Hour)
	return grantGrace
}

// routeNamespaces returns the namespaces that the owner's grants allow HTTPRoutes from. The publisher uses
// them to find routes written under earlier settings. If a tenant edits a grant, the search still finds only
// objects that are marked as this owner's.
func (g *grants) routeNamespaces(ctx context.Context) (namespaces []string, _ error) {
	if g == nil {
		return nil, nil
	}
	existing, err := g.List(ctx)
	for _, grant := range existing {
		for _, from := range grant.Spec.From {
			namespaces = append(namespaces, string(from.Namespace))
		}
	}
	return namespaces, fault.OfCleanUp(err, false)
}

func mayWriteIn(namespace string, owner client.Object, others []string) bool {
	return owner.GetNamespace() == "" || owner.GetNamespace() == namespace || slices.Contains(others, namespace)
}
