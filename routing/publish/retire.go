package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// retire deletes the objects of a disabled back end, once the enabled one has replaced them. Until then
// it adds them to the outcome.
func (r routeObjects[T]) retire(ctx context.Context, outcome *Outcome) error {
	existing, err := r.list(ctx)
	if err != nil {
		return fault.OfCleanUp(err, false)
	}
	existing = slices.DeleteFunc(existing, func(object T) bool { return object.GetDeletionTimestamp() != nil })
	var left gap
	if r.gap != nil && !r.forced {
		left, existing, err = r.updateUntilReplaced(ctx, existing, outcome.State == Ready)
	}
	if r.forced || outcome.State == Ready && left.cause == "" {
		if err := r.deleteRoutes(ctx); err != nil {
			return err
		}
		return r.grants.deleteUnused(ctx, nil)
	}
	for _, object := range existing {
		r.addObject(outcome, object, left.cause == "")
	}
	switch {
	case outcome.State != Ready:
	case len(existing) > 0:
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("%s %s stays, because %s. Set REMOVE_VIRTUAL_SERVICES=true to remove it anyway", r.kind, existing[0].GetName(), left.cause))
	case left.onOneIngress:
		outcome.State, outcome.Reason, outcome.Served = Refused, reason.HostNotServed, metav1.ConditionFalse
		outcome.Message = "There is no VirtualService, and " + left.cause + ". Set USE_ISTIO=true, or REMOVE_VIRTUAL_SERVICES=true if nobody uses that address"
	}
	return err
}

// updateUntilReplaced finds the first gap that deleting the objects would leave. Unless they are about
// to be deleted, it updates them. It returns those that stay: once the other back end has the routes,
// only objects of routes that still exist.
func (r routeObjects[T]) updateUntilReplaced(ctx context.Context, existing []T, replaced bool) (left gap, stay []T, _ error) {
	// A route that this back end cannot express leaves no gap. If it is invalid, the other one says so.
	all, _ := r.buildAll(ctx)
	var children []childset.Child[T]
	var errs []error
	for _, one := range all {
		objects := r.objectsOf(one.route, existing)
		if i := one.inPlace(objects); i >= 0 {
			r.copyGateways(objects[i], one.object)
			children = append(children, r.child(one, objects))
		}
		found, err := r.gap(ctx, r.owner.GetNamespace(), one.route, one.object)
		left, stay, errs = cmp.Or(left, found), append(stay, objects...), append(errs, err)
	}
	if replaced && left.cause == "" {
		return left, stay, errors.Join(errs...)
	}
	for _, child := range children {
		_, err := r.Apply(ctx, child)
		errs = append(errs, err)
	}
	if !replaced {
		return left, existing, errors.Join(errs...)
	}
	return left, stay, errors.Join(append(errs, r.deleteExcept(ctx, existing, stay))...)
}
