package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
)

// updateHeld is for an owner that may get no new route. An object that it has already still follows the
// route if that leads nowhere new. Otherwise it would never get a rule that closes a path.
func (r routeObjects[T]) updateHeld(ctx context.Context) error {
	all, _ := r.buildAll(ctx) // an invalid route is reported once it is no longer held
	existing, err := r.list(ctx)
	errs := []error{fault.OfCleanUp(err, false)}
	for _, one := range all {
		objects := r.objectsOf(one.route, existing)
		i := one.inPlace(objects)
		if i < 0 || objects[i].GetDeletionTimestamp() != nil || r.checkTakeover(r.routes, objects[i]) != nil {
			continue
		}
		if leadsNowhereNew(one.route.Rules, r.rules(objects[i])) {
			_, err := r.Update(ctx, objects[i], func(target T) bool { return r.copy(one.object, target) })
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// leadsNowhereNew reports whether each rule has the destination of one whose prefix is stored already.
func leadsNowhereNew(wanted, stored []routing.Rule) bool {
	type destination struct {
		service string
		port    int32
	}
	reached := map[destination]bool{}
	for _, rule := range wanted {
		if slices.ContainsFunc(stored, func(old routing.Rule) bool {
			return old.Service == rule.Service && strings.TrimSuffix(old.Prefix, "/") == strings.TrimSuffix(rule.Prefix, "/")
		}) {
			reached[destination{rule.Service, rule.Port}] = true
		}
	}
	return !slices.ContainsFunc(wanted, func(rule routing.Rule) bool { return !reached[destination{rule.Service, rule.Port}] })
}
