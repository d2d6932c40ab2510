package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// retire deletes the objects of a disabled back end, once the enabled one has replaced them. Until then
// it adds them to the outcome.
func (r routeObjects[T]) retire(ctx context.Context, owner client.Object, routes []routing.Route, outcome *Outcome) error {
	existing, err := r.list(ctx, owner, routes)
	if err != nil {
		return fault.OfCleanUp(err, false)
	}
	existing = slices.DeleteFunc(existing, func(object T) bool { return object.GetDeletionTimestamp() != nil })
	var left gap
	if r.gap != nil && !r.forced {
		left, existing, err = r.updateUntilReplaced(ctx, owner, routes, existing, outcome.State == Ready)
	}
	if r.forced || outcome.State == Ready && left.cause == "" {
		if err := r.deleteRoutes(ctx, owner); err != nil {
			return err
		}
		return r.grants.deleteUnused(ctx, owner, nil)
	}
	for _, object := range existing {
		outcome.Objects = append(outcome.Objects, r.describe(owner, object, left.cause == ""))
	}
	switch {
	case outcome.State != Ready:
	case len(existing) > 0:
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("%s %s stays, because %s. Set REMOVE_VIRTUAL_SERVICES=true to remove it anyway", r.kind, existing[0].GetName(), left.cause))
	case left.onOneIngress:
		outcome.State, outcome.Reason, outcome.Served = Refused, reason.HostNotServed, ServedNo
		outcome.Message = "There is no VirtualService, and " + left.cause + ". Set USE_ISTIO=true, or REMOVE_VIRTUAL_SERVICES=true if nobody uses that address"
	}
	return err
}

// updateUntilReplaced finds the first gap that deleting the objects would leave. Unless they are about
// to be deleted, it updates them. It returns those that stay: once the other back end has the routes,
// only objects of routes that still exist.
func (r routeObjects[T]) updateUntilReplaced(ctx context.Context, owner client.Object, routes []routing.Route, existing []T, replaced bool) (left gap, stay []T, _ error) {
	// A route that this back end cannot express leaves no gap. If it is invalid, the other one says so.
	all, _ := r.buildAll(ctx, owner, routes)
	var children []owned.Child[T]
	var errs []error
	for _, one := range all {
		objects := r.objectsOf(owner, routes, one.route, existing)
		if i := one.inPlace(objects); i >= 0 {
			r.copyGateways(objects[i], one.object)
			children = append(children, r.child(owner, one, objects))
		}
		found, err := r.gap(ctx, owner.GetNamespace(), one.route, one.object)
		left, stay, errs = cmp.Or(left, found), append(stay, objects...), append(errs, err)
	}
	if replaced && left.cause == "" {
		return left, stay, errors.Join(errs...)
	}
	for _, child := range children {
		_, err := r.Apply(ctx, owner, child)
		errs = append(errs, err)
	}
	if !replaced {
		return left, existing, errors.Join(errs...)
	}
	return left, stay, errors.Join(append(errs, r.deleteExcept(ctx, owner, existing, stay))...)
}
