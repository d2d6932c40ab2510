package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// withPolicies writes the policies before the route, and removes them only after it.
func (c *call) withPolicies(ctx context.Context, services []string, allowed []ambient.Probe, publish func(context.Context) Outcome) (Outcome, error) {
	owner, probes := c.owner, make([]guard.Probe, len(allowed))
	for i, probe := range allowed {
		probes[i] = guard.Probe(probe)
	}
	if owner.GetDeletionTimestamp() != nil {
		c.countAll("")
		deleted := Outcome{State: Pending, Reason: reason.OwnerDeleted, Message: "The owner is being deleted"}
		if !heldByFinalizer(owner) {
			return deleted, nil
		}
		publish = func(context.Context) Outcome { return deleted }
	}
	verdict, err := c.guard.Protect(ctx, owner, services, probes...)
	c.retry(err)
	outcome := Outcome{State: Pending, Reason: verdict.Reason, Message: verdict.Message}
	switch verdict.Action {
	case guard.Publish:
		outcome = publish(ctx)
	case guard.Hold:
		c.countAll(Pending)
	case guard.Withdraw: // below, since the second verdict can ask for it too
	}
	for _, b := range c.backends {
		if b.on && verdict.Action == guard.Hold && verdict.Reason == reason.EnforcementUnknown && owner.GetDeletionTimestamp() == nil {
			b.updateHeld(ctx)
		}
	}
	dropsService := slices.ContainsFunc(slices.Collect(maps.Keys(verdict.Labels)), func(name string) bool { return !slices.Contains(services, name) })
	if dropsService && !c.stored && outcome.Reason != reason.Kept && verdict.Action != guard.Withdraw {
		// The previous route still leads to that Service, so its policies must keep following the namespace's grants.
		verdict, err = c.guard.Protect(ctx, owner, nil, probes...)
		c.retry(err)
	}
	for _, b := range c.backends {
		if verdict.Action == guard.Withdraw {
			outcome = Outcome{State: Refused, Reason: verdict.Reason, Message: verdict.Message}
			b.withdraw(ctx)
			c.countAll(Refused)
		} else if c.settings.RemoveAuthorization && !c.stored {
			// Otherwise a tenant could keep an earlier route, and so his visitors' tokens, by making the new one invalid.
			b.amend(ctx, func(target client.Object) bool { return view(target).removeAuthorization() })
		}
	}
	outcome.ServiceLabels = ambient.ServiceLabels(verdict.Labels)
	return outcome, errors.Join(c.err, c.guard.Prune(ctx, owner, verdict))
}

// updateHeld is for an owner that may get no new route. An object that it has already still follows the
// route if that leads nowhere new. Otherwise it would never get a rule that closes a path.
func (b *backend) updateHeld(ctx context.Context) {
	existing, _ := b.list(ctx)          // amend reports the error
	all, _ := b.buildAll(ctx, existing) // an invalid route is reported once it is no longer held
	b.amend(ctx, func(target client.Object) bool {
		i := slices.IndexFunc(all, func(one desired) bool { return isSame(target, one.stored) })
		return i >= 0 && leadsNowhereNew(all[i].route.Rules, describe(target).Rules) && view(all[i].object).copyTo(target)
	})
}

// leadsNowhereNew reports whether each rule has the destination of one whose prefix is stored already.
func leadsNowhereNew(wanted, stored []routing.Rule) bool {
	type destination struct {
		service string
		port    int32
	}
	wanted = slices.DeleteFunc(slices.Clone(wanted), isRedirect)
	reached := map[destination]bool{}
	for _, rule := range wanted {
		if slices.ContainsFunc(withPrefixOf(rule, stored), func(old routing.Rule) bool { return old.Service == rule.Service }) {
			reached[destination{rule.Service, rule.Port}] = true
		}
	}
	return !slices.ContainsFunc(wanted, func(rule routing.Rule) bool { return !reached[destination{rule.Service, rule.Port}] })
}

// servicesToProtect returns the routes' Services in the owner's namespace. Any other back end is an
// error behind a waypoint, since the owner can have no policy for it.
func servicesToProtect(owner client.Object, routes []routing.Route) (services []string, err error) {
	for _, route := range routes {
		for _, backend := range route.Backends() {
			if isService(backend) && owner.GetNamespace() != "" && (backend.Namespace == "" || backend.Namespace == owner.GetNamespace()) {
				services = append(services, backend.Name)
			} else if err == nil {
				err = fmt.Errorf("behind a waypoint, only Services in the owner's namespace can be protected, and route %s leads to %s %s", route.Name, backend.Kind, backend.Name)
			}
		}
	}
	return services, err
}

func isRedirect(rule routing.Rule) bool { return rule.RedirectHost != "" || rule.RedirectPath != "" }

func isService(backend routing.Backend) bool { return backend.Group == "" && backend.Kind == "Service" }

// heldByFinalizer reports whether someone's finalizer keeps a deleted owner, and so its pods and route,
// indefinitely. The garbage collector's finalizers do not count: a new child would only delay it.
func heldByFinalizer(owner client.Object) bool {
	held := owner.GetFinalizers()
	return len(held) > 0 && !slices.Contains(held, metav1.FinalizerDeleteDependents) && !slices.Contains(held, metav1.FinalizerOrphanDependents)
}
