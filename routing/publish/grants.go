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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// The Gateway API has served v1 only since 1.5.
type referenceGrant = gatewayv1beta1.ReferenceGrant

// A gateway watches routes and grants separately. If it saw a grant deleted before the route that needed it,
// it would answer 500. So the publisher keeps an unused grant for this long.
const grantGrace = 2 * time.Second

// grants keeps the ReferenceGrants that let an owner's HTTPRoutes reach back ends in other namespaces.
// A nil one is for a kind of route that needs none.
type grants struct {
	*owned.Set[*referenceGrant]
	namespaces []string
	queue      queue
	// unused has, by UID, the time at which each grant that no route needs may go.
	unused *cache.Expiring
}

func newGrants(mgr manager.Manager, owner client.Object, settings routing.Settings, chosen options) (*grants, error) {
	expected := settings.UseGatewayAPI && (settings.HTTPRouteNamespace != "" || len(chosen.namespaces) > 0)
	set, err := owned.NewSet(mgr, owner, &referenceGrant{}, owned.Options{Role: chosen.name, AlsoIn: chosen.namespaces, DeleteStrays: true, Unwanted: !expected})
	return &grants{Set: set, namespaces: chosen.namespaces, unused: cache.NewExpiring()}, err
}

func (g *grants) Start(ctx context.Context, q queue) error {
	g.queue = q
	return g.Set.Start(ctx, q)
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
		To:   []gatewayv1beta1.ReferenceGrantTo{{Group: gatewayv1.Group(to.Group), Kind: gatewayv1.Kind(to.Kind), Name: new(gatewayv1.ObjectName(to.Name))}},
	}}
}

func copyGrant(desired, target *referenceGrant) bool {
	changed := !equality.Semantic.DeepEqual(desired.Spec, target.Spec)
	target.Spec = *desired.Spec.DeepCopy()
	return changed
}

// allow writes the grants for a route whose object is in the namespace from, and returns them as
// "namespace/name". It skips a namespace that the publisher may not write, whose owner must create the grant.
func (g *grants) allow(ctx context.Context, owner client.Object, route routing.Route, from string) (written []string, _ error) {
	if g == nil {
		return nil, nil
	}
	for _, to := range route.Backends() {
		to.Namespace = cmp.Or(to.Namespace, owner.GetNamespace(), from)
		if to.Namespace == from || !mayWriteIn(to.Namespace, owner, g.namespaces) {
			continue
		}
		desired := buildGrant(owner, from, to)
		applied, err := g.Apply(ctx, owner, owned.Child[*referenceGrant]{
			Desired: desired, Copy: copyGrant,
			Is: func(found *referenceGrant) bool {
				return found.Name == desired.Name || found.Name == g.FallbackName(owner, desired.Name)
			},
			Adopt: func(found *referenceGrant) bool { return isMarked(found) },
		})
		if err != nil {
			return nil, err
		}
		g.unused.Delete(applied.Object.UID)
		written = append(written, client.ObjectKeyFromObject(applied.Object).String())
	}
	return written, nil
}

// deleteUnused removes the owner's other grants once their grace has passed, and requeues it until then.
func (g *grants) deleteUnused(ctx context.Context, owner client.Object, used []string) error {
	if g == nil {
		return nil
	}
	existing, err := g.List(ctx, owner)
	for _, grant := range existing {
		if slices.Contains(used, client.ObjectKeyFromObject(grant).String()) {
			continue
		}
		// A queue that is shut down, as in a dry run, would never bring the owner back.
		if left := g.graceLeft(grant); left > 0 && !g.queue.ShuttingDown() {
			g.queue.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(owner)}, left)
		} else {
			err = errors.Join(err, g.Delete(ctx, owner, grant))
		}
	}
	return fault.OfCleanUp(err, false)
}

func (g *grants) graceLeft(grant *referenceGrant) time.Duration {
	stored, _ := g.unused.Get(grant.UID)
	if end, known := stored.(time.Time); known {
		return time.Until(end)
	}
	g.unused.Set(grant.UID, time.Now().Add(grantGrace), time.Hour)
	return grantGrace
}

func (g *grants) deleteAll(ctx context.Context, owner client.Object) error {
	if g == nil {
		return nil
	}
	return fault.OfCleanUp(g.Prune(ctx, owner), false)
}

// routeNamespaces returns the namespaces that the owner's grants allow HTTPRoutes from. The publisher uses
// them to find routes written under earlier settings. If a tenant edits a grant, the search still finds only
// objects that are marked as this owner's.
func (g *grants) routeNamespaces(ctx context.Context, owner client.Object) (namespaces []string, _ error) {
	if g == nil {
		return nil, nil
	}
	existing, err := g.List(ctx, owner)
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
