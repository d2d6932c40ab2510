package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// publish writes each route's object. Any other object of the owner is deleted, unless it still serves in
// the place of one that is not ready.
func (r routeObjects[T]) publish(ctx context.Context) (result, error) {
	all, err := r.buildAll(ctx)
	if err != nil && !errors.Is(err, watch.ErrUnknown) {
		message := strings.ReplaceAll(err.Error(), "\n", "; ")
		return result{Outcome: Outcome{State: Refused, Reason: reason.InvalidRoute, Message: message}}, r.removeHarmful(ctx)
	}
	var existing []T
	if err == nil {
		existing, err = r.list(ctx)
	}
	if err != nil {
		outcome, err := failure(err)
		return result{Outcome: outcome}, err
	}
	var outcomes []Outcome
	var keep []T
	var granted []string
	var errs []error
	stored := true
	for _, one := range all {
		objects := r.objectsOf(one.route, existing)
		grants, err := r.grants.allow(ctx, one.route, one.object.GetNamespace())
		var outcome Outcome
		var current T
		if granted = append(granted, grants...); err == nil {
			outcome, current, err = r.apply(ctx, one, objects)
		}
		if err != nil {
			outcome, err = failure(err)
			keep, stored = append(keep, objects...), false
		} else {
			keep = append(keep, current)
		}
		for _, old := range existing {
			if outcome.State != Ready && r.standsInFor(one, old) {
				r.addObject(&outcome, old, true)
				keep, stored, err = append(keep, old), false, errors.Join(err, r.followMove(ctx, one, old))
			}
		}
		outcomes, errs = append(outcomes, outcome), append(errs, err)
	}
	err = r.deleteExcept(ctx, existing, keep)
	if err == nil && worstOf(outcomes).State == Ready {
		// A gateway prefers the older of two routes, even if that one has lost its grant and answers 500.
		err = r.PruneStrays(ctx)
	}
	if err == nil && stored {
		err = r.grants.deleteUnused(ctx, granted)
	}
	if err != nil {
		outcome, retry := failure(err)
		outcomes, errs, stored = append(outcomes, outcome), append(errs, retry), false
	}
	return result{worstOf(outcomes), stored}, errors.Join(errs...)
}

// apply takes the route's existing objects, and returns the one that is now as desired.
func (r routeObjects[T]) apply(ctx context.Context, one desired[T], existing []T) (Outcome, T, error) {
	var before T
	child := r.child(one, existing)
	child.Check = func(found T) error {
		before = found
		return r.checkTakeover(r.routes, found)
	}
	applied, err := r.Apply(ctx, child)
	if err != nil {
		return Outcome{}, before, err
	}
	if debug := log.FromContext(ctx).V(1); debug.Enabled() && !applied.Created && before.GetGeneration() != applied.Object.GetGeneration() {
		debug.Info("Repaired a route", "kind", r.kind, "child", before.GetName(), "fields", differingFields(before, applied.Object))
	}
	outcome := r.verdict(ctx, r.owner.GetNamespace(), one.route, applied.Object)
	r.addObject(&outcome, applied.Object, false)
	if applied.Notice != "" {
		outcome.Notices = []string{applied.Notice}
	}
	return outcome, applied.Object, nil
}

// standsInFor reports whether old may still serve the route's requests: it is the route's object in a previous
// namespace, or it matches no route by name and has one of this route's addresses.
func (r routeObjects[T]) standsInFor(one desired[T], old T) bool {
	if len(r.routes) == 1 || r.isNamedAfter(one.route, old) {
		return old.GetNamespace() != one.object.GetNamespace()
	}
	samePrefix := func(a routing.Rule) bool {
		return slices.ContainsFunc(r.rules(one.object), func(b routing.Rule) bool {
			return strings.TrimSuffix(a.Prefix, "/") == strings.TrimSuffix(b.Prefix, "/")
		})
	}
	return !slices.ContainsFunc(r.routes, func(route routing.Route) bool { return r.isNamedAfter(route, old) }) &&
		sets.New(r.hosts(old)...).HasAny(r.hosts(one.object)...) && slices.ContainsFunc(r.rules(old), samePrefix)
}

// followMove updates the route's object in its previous namespace, since that object still serves requests.
func (r routeObjects[T]) followMove(ctx context.Context, one desired[T], old T) error {
	if old.GetNamespace() == one.object.GetNamespace() || len(r.routes) > 1 && !r.isNamedAfter(one.route, old) {
		return nil
	}
	one.route.Namespace = old.GetNamespace()
	wanted, err := r.build(ctx, r.owner.GetNamespace(), one.route)
	if err == nil {
		_, err = r.grants.allow(ctx, one.route, old.GetNamespace())
	}
	if err == nil {
		r.copyGateways(old, wanted)
		_, err = r.Update(ctx, old, func(target T) bool { return r.copy(wanted, target) })
	}
	return fault.OfCleanUp(err, false)
}
