package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// retire removes the objects of a back end that is off, if the result so far can do without them.
// Otherwise it adds them to the result.
func (r routeObjects[T]) retire(ctx context.Context, owner client.Object, route routing.Route, result *Outcome) error {
	existing, err := r.List(ctx, owner)
	if err != nil {
		return fault.OfCleanUp(err, false)
	}
	existing = slices.DeleteFunc(existing, func(object T) bool { return object.GetDeletionTimestamp() != nil })
	var left gap
	if r.gap != nil && !r.forced {
		left, err = r.maintain(ctx, owner, route, existing, result.State == Ready)
	}
	if r.forced || result.State == Ready && left.cause == "" {
		return r.withdraw(ctx, owner)
	}
	for _, object := range existing {
		result.Objects = append(result.Objects, Object{Kind: r.kind, Name: object.GetName(), Superseded: left.cause == ""})
	}
	switch {
	case result.State != Ready:
	case len(existing) > 0:
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s %s stays, because %s. Set REMOVE_VIRTUAL_SERVICES=true to remove it anyway", r.kind, existing[0].GetName(), left.cause))
	case left.onOneIngress:
		result.State, result.Reason = Refused, "HostNotServed"
		result.Message = "There is no VirtualService, and " + left.cause + ". Set USE_ISTIO=true, or REMOVE_VIRTUAL_SERVICES=true if nobody uses that address"
	}
	return err
}

// maintain finds the gap that removing the object would leave, and updates the object unless it is about to go.
func (r routeObjects[T]) maintain(ctx context.Context, owner client.Object, route routing.Route, existing []T, replaced bool) (gap, error) {
	desired, err := r.build(ctx, owner.GetNamespace(), route)
	if err != nil {
		return gap{}, nil //nolint:nilerr // the other back end has refused the route too, and says why
	}
	if len(existing) == 0 {
		return r.gap(ctx, desired)
	}
	// It keeps its gateways, which the settings may no longer name.
	desired = r.onGatewaysOf(existing[0], desired)
	left, err := r.gap(ctx, desired)
	if replaced && left.cause == "" {
		return left, err
	}
	_, applyErr := r.Apply(ctx, owner, owned.Child[T]{Desired: desired, Copy: r.copy})
	return left, errors.Join(err, applyErr)
}
