package publish

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// The Gateway API has served v1 only since 1.5.
type referenceGrant = gatewayv1beta1.ReferenceGrant

// A gateway watches routes and grants separately. If it saw a grant deleted before the route that needed it,
// it would answer 500. So the publisher keeps an unused grant for this long.
const grantGrace = 2 * time.Second

// watchGrants adds the ReferenceGrants that let owners' HTTPRoutes reach back ends in other namespaces.
func (p *Publisher) watchGrants() (err error) {
	expected := p.settings.UseGatewayAPI && (p.settings.HTTPRouteNamespace != "" || len(p.namespaces) > 0)
	p.grants, err = childset.New(p.owners, &referenceGrant{}, childset.Options{Name: p.name, Remote: true, Namespaces: p.namespaces, Unwanted: !expected})
	return err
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

// allow writes the grants for a route whose object is in the namespace from. It skips a namespace that the
// publisher may not write, whose owner must create the grant.
func (b *backend) allow(ctx context.Context, route routing.Route, from string) (written []types.UID, _ error) {
	for _, to := range route.Backends() {
		to.Namespace = cmp.Or(to.Namespace, b.owner.GetNamespace(), from)
		if b.kind != httpRouteKind || to.Namespace == from || !b.ownGrants.MayWriteIn(to.Namespace) {
			continue
		}
		desired := buildGrant(b.owner, from, to)
		applied, err := b.ownGrants.Apply(ctx, childset.Child[*referenceGrant]{
			Desired: desired, Copy: copyGrant,
			Is: func(found *referenceGrant) bool {
				return found.Name == desired.Name || found.Name == b.grants.FallbackName(b.owner, desired.Name)
			},
		})
		if err != nil {
			return nil, err
		}
		written = append(written, applied.Object.UID)
	}
	return written, nil
}

// releaseGrants deals with the grants that no route needs. Once the HTTPRoutes are settled, it requeues the owner
// until their grace has passed, and then deletes them.
func (c *call) releaseGrants(ctx context.Context, settled bool, outcome *Outcome) {
	unused, err := c.ownGrants.List(ctx)
	c.retry(fault.OfCleanUp(err, false))
	unused = slices.DeleteFunc(unused, func(grant *referenceGrant) bool { return slices.Contains(c.granted, grant.UID) })
	var before map[types.UID]time.Time
	deadlines := map[types.UID]time.Time{}
	watch.Edit(c.record, c.Publisher, func(noted *map[types.UID]time.Time) { before, *noted = *noted, deadlines })
	for _, grant := range unused {
		if !settled {
			if len(outcome.Superseded) > 0 {
				outcome.Superseded = append(outcome.Superseded, c.reference("ReferenceGrant", grant))
			}
			continue
		}
		deadlines[grant.UID] = cmp.Or(before[grant.UID], time.Now().Add(grantGrace))
		if left := time.Until(deadlines[grant.UID]); left <= 0 || !c.owners.RequeueAfter(c.record.Key, left) {
			c.retry(c.ownGrants.Delete(ctx, grant))
		}
	}
}

// findEarlier adds the namespaces that the owner's grants allow HTTPRoutes from, where earlier settings may have
// put its routes. If a tenant edits a grant, that still finds only objects that are marked as this owner's.
func (b *backend) findEarlier(ctx context.Context) error {
	if b.kind != httpRouteKind {
		return nil
	}
	grants, err := b.ownGrants.List(ctx)
	err = fault.OfCleanUp(err, false)
	for _, grant := range grants {
		for _, from := range grant.Spec.From {
			err = cmp.Or(err, b.children.AlsoIn(ctx, string(from.Namespace)))
		}
	}
	return err
}
