package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
)

const (
	virtualServiceKind = "VirtualService"
	httpRouteKind      = "HTTPRoute"
)

// routeObject is a VirtualService or an HTTPRoute. It has what differs between the back ends.
type routeObject interface {
	hosts() []string
	// rules lists which prefix goes to which Service, and returns the namespaces that the destinations name.
	rules() (rules []routing.Rule, namespaces []string)
	// restrictions names what the object has that may restrict requests, and that a takeover would remove.
	restrictions() []string
	// removeAuthorization makes each rule remove that header, and reports whether that changed the object.
	removeAuthorization() bool
	copyTo(target client.Object) bool
	copyGatewaysTo(target client.Object)
	// attach says, for each gateway that the object names, whether and where that serves it. An outcome, the
	// retiring of a back end and [Inspect] all go by this.
	attach(context.Context, gatewaySource) []attachment
	// verdict sums up the attachments of the route's stored object.
	verdict(routing.Route, []attachment) Outcome
}

// view returns nil for an object of any other kind.
func view(object client.Object) routeObject {
	switch object := object.(type) {
	case *istiov1.VirtualService:
		return virtualService{object}
	case *gatewayv1.HTTPRoute:
		return httpRoute{object}
	}
	return nil
}

// routeKind is one back end of a publisher.
type routeKind struct {
	kind string
	on   bool
	// central, if set, is the namespace that the settings give to every object.
	central string
	build   func(*call, context.Context, routing.Route) (client.Object, error)
	set     *childset.Set[client.Object]
}

func (p *Publisher) watchRoutes(empty client.Object, kind routeKind) (err error) {
	options := childset.Options{Name: p.name, Remote: true, Namespaces: p.namespaces, NameLabel: p.takeover.NameLabel, HomeOf: homeOf, Unwanted: !kind.on}
	if kind.central != "" {
		options.Namespaces = append(slices.Clone(p.namespaces), kind.central)
	}
	if recognize := p.takeover.Recognize; recognize != nil {
		options.Restores = true
		options.IsNamedFor = func(owner client.Object, found string) bool {
			name, _ := recognize(owner, routing.Route{Name: found, Rules: make([]routing.Rule, 1)}, false)
			return name == found
		}
	}
	kind.set, err = childset.New(p.owners, empty, options)
	p.kinds = append(p.kinds, kind)
	return err
}

// backend is one owner's objects on one back end, during one call.
type backend struct {
	*call
	routeKind
	children *childset.Children[client.Object]
	// settled means that this call has left only objects that are as the routes say.
	settled bool
}

func (b *backend) list(ctx context.Context) ([]client.Object, error) {
	if err := b.findEarlier(ctx); err != nil {
		return nil, err
	}
	existing, err := b.children.List(ctx)
	// In their own namespace, any tenant can name a cluster-scoped owner as an object's controller.
	return slices.DeleteFunc(existing, func(found client.Object) bool {
		return b.owner.GetNamespace() == "" && !childset.IsMarked(found) &&
			!slices.ContainsFunc(b.routes, func(route routing.Route) bool { return cmp.Or(route.Namespace, b.central) == found.GetNamespace() })
	}), err
}

// listIfServed ignores a missing or forbidden kind, of which we can have written nothing.
func (b *backend) listIfServed(ctx context.Context) ([]client.Object, error) {
	existing, err := b.list(ctx)
	return existing, fault.OfCleanUp(err, false)
}

// reference names an object in an outcome.
func (c *call) reference(kind string, object client.Object) corev1.ObjectReference {
	if object.GetNamespace() == c.owner.GetNamespace() {
		return corev1.ObjectReference{Kind: kind, Name: object.GetName()}
	}
	return corev1.ObjectReference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (b *backend) addObject(outcome *Outcome, object client.Object, superseded bool) {
	outcome.Objects = append(outcome.Objects, b.reference(b.kind, object))
	if superseded {
		outcome.Superseded = append(outcome.Superseded, b.reference(b.kind, object))
	}
}

// deleteAll must succeed before the grants go, since the routes are found by them.
func (b *backend) deleteAll(ctx context.Context) bool {
	err := b.findEarlier(ctx)
	err = errors.Join(err, fault.OfCleanUp(b.children.Prune(ctx), b.on))
	b.retry(err)
	return err == nil
}

func (b *backend) withdraw(ctx context.Context) {
	if b.deleteAll(ctx) && b.kind == httpRouteKind {
		b.retry(fault.OfCleanUp(b.ownGrants.Prune(ctx), false))
	}
}
