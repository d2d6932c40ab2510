package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/siblings"
)

// desired is one route with its object.
type desired struct {
	route  routing.Route
	object client.Object
	// stored is the existing object that is to become like that, or nil.
	stored client.Object
}

func (c *call) buildVirtualService(_ context.Context, route routing.Route) (client.Object, error) {
	settings := c.settings
	if len(settings.IstioGateways) == 0 {
		// The back end is off. A VirtualService that has to stay is still built, and then given its own gateways.
		settings.IstioGateways = []string{"mesh"}
	}
	return routing.BuildVirtualService(c.owner.GetNamespace(), route, settings)
}

// buildAll returns the routes that this back end can have, and what is wrong with the others.
func (b *backend) buildAll(ctx context.Context, existing []client.Object) (all []desired, invalid error) {
	for i, route := range b.routes {
		object, err := b.build(b.call, ctx, route)
		err = cmp.Or(err, siblings.CheckName(route, b.routes[:i]))
		switch {
		case err != nil:
		case object.GetNamespace() == "":
			err = field.Required(field.NewPath("namespace"), "the owner is cluster-scoped")
		case !b.children.MayWriteIn(object.GetNamespace()):
			err = field.Forbidden(field.NewPath("namespace"), "it is neither the owner's nor one of those given to publish.WithNamespaces")
		case b.kind == virtualServiceKind:
			err = siblings.CheckIstioOrder(route, b.routes[:i], b.settings)
		}
		if err == nil {
			all = append(all, desired{route, object, b.objectOf(route, object.GetNamespace(), existing)})
		} else if len(b.routes) > 1 {
			err = fmt.Errorf("route %s: %w", route.Name, err)
		}
		invalid = errors.Join(invalid, err)
	}
	return all, invalid
}

// objectOf returns the route's oldest object in the namespace, or nil. One that has the route's name comes first.
func (b *backend) objectOf(route routing.Route, namespace string, existing []client.Object) (found client.Object) {
	for _, object := range existing {
		switch {
		case object.GetNamespace() != namespace:
		case b.isNamedAfter(route, object):
			return object
		case found == nil && b.belongsTo(route, object):
			found = object
		}
	}
	return found
}

// belongsTo goes by name. An owner's only route keeps its object under any name, as after a takeover or a rename.
func (b *backend) belongsTo(route routing.Route, object client.Object) bool {
	return len(b.routes) == 1 || b.isNamedAfter(route, object)
}

func (b *backend) isNamedAfter(route routing.Route, object client.Object) bool {
	name := route.Name
	if b.owner.GetNamespace() != "" && b.owner.GetNamespace() != object.GetNamespace() {
		name = b.owner.GetNamespace() + "." + name
	}
	return object.GetName() == route.Name || object.GetName() == name || object.GetName() == b.set.FallbackName(b.owner, name)
}

// isSame is false if the other object is nil.
func isSame(object, other client.Object) bool {
	return other != nil && client.ObjectKeyFromObject(object) == client.ObjectKeyFromObject(other)
}
