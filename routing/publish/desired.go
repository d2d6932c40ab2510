package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/siblings"
)

// desired is one route with its object.
type desired[T client.Object] struct {
	route  routing.Route
	object T
}

// buildAll returns the routes that this back end can have, and what is wrong with the others.
func (r routeObjects[T]) buildAll(ctx context.Context) ([]desired[T], error) {
	var all []desired[T]
	var errs []error
	for i, route := range r.routes {
		object, err := r.build(ctx, r.owner.GetNamespace(), route)
		switch err = cmp.Or(err, siblings.CheckName(route, r.routes[:i])); {
		case err != nil:
		case object.GetNamespace() == "":
			err = field.Required(field.NewPath("namespace"), "the owner is cluster-scoped")
		case !mayWriteIn(object.GetNamespace(), r.owner, r.Namespaces):
			err = field.Forbidden(field.NewPath("namespace"), "it is neither the owner's nor one of those given to publish.WithNamespaces")
		case r.checkWithSiblings != nil:
			err = r.checkWithSiblings(route, r.routes[:i])
		}
		if err == nil {
			all = append(all, desired[T]{route, object})
		} else if len(r.routes) > 1 {
			err = fmt.Errorf("route %s: %w", route.Name, err)
		}
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}

// objectsOf returns the existing objects of one route, in any namespace. They are matched by name. If
// the owner has only one route, it keeps its object under any name, as after a takeover or a rename.
func (r routeObjects[T]) objectsOf(route routing.Route, existing []T) []T {
	named := slices.DeleteFunc(slices.Clone(existing), func(object T) bool { return !r.isNamedAfter(route, object) })
	if len(r.routes) > 1 {
		return named
	}
	return append(named, slices.DeleteFunc(slices.Clone(existing), func(object T) bool { return r.isNamedAfter(route, object) })...)
}

func (r routeObjects[T]) isNamedAfter(route routing.Route, object T) bool {
	name := route.Name
	if r.owner.GetNamespace() != "" && r.owner.GetNamespace() != object.GetNamespace() {
		name = r.owner.GetNamespace() + "." + name
	}
	return object.GetName() == route.Name || object.GetName() == name || object.GetName() == r.FallbackName(r.owner, name)
}

// inPlace returns the index of the first of a route's objects that is in the right namespace, or -1.
func (d desired[T]) inPlace(objects []T) int {
	return slices.IndexFunc(objects, func(object T) bool { return object.GetNamespace() == d.object.GetNamespace() })
}

// child updates that object, or else makes one.
func (r routeObjects[T]) child(one desired[T], objects []T) childset.Child[T] {
	is := func(found T) bool { return r.isNamedAfter(one.route, found) }
	if i := one.inPlace(objects); i >= 0 {
		is = func(found T) bool { return found.GetName() == objects[i].GetName() }
	}
	return childset.Child[T]{Desired: one.object, Copy: r.copy, Is: is}
}
