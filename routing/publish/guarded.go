package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// reconcile writes the policies before the routes, and removes them only after them. A call without routes keeps
// those that exist.
func (c *call) reconcile(ctx context.Context, services []string, allowed []ambient.Probe) (Outcome, error) {
	probes := make([]guard.Probe, len(allowed))
	for i, probe := range allowed {
		probes[i] = guard.Probe(probe)
	}
	outcome := Outcome{State: Ready, Reason: reason.Kept, Message: "The route is left as it is"}
	deleted := c.owner.GetDeletionTimestamp() != nil
	if deleted {
		c.countAll("")
		outcome = Outcome{State: Pending, Reason: reason.OwnerDeleted, Message: "The owner is being deleted"}
		if !heldByFinalizer(c.owner) {
			return outcome, nil
		}
	}
	verdict, err := c.guard.Protect(ctx, c.owner, services, probes...)
	c.retry(err)
	held := verdict.Action == guard.Hold && verdict.Reason == reason.EnforcementUnknown && !deleted
	settled := false
	if verdict.Action == guard.Hold {
		outcome = Outcome{State: Pending, Reason: verdict.Reason, Message: verdict.Message}
		c.countAll(Pending)
	} else if verdict.Action == guard.Publish && !deleted && len(c.routes) > 0 {
		outcome, settled = c.publish(ctx)
		outcome.Served = cmp.Or(outcome.Served, c.served(ctx)) // unless retiring has found that requests miss it
	}
	dropsService := !sets.New(services...).IsSuperset(sets.KeySet(verdict.Labels))
	if dropsService && !settled && outcome.Reason != reason.Kept && verdict.Action != guard.Withdraw {
		// The previous route still leads to that Service, so its policies must keep following the namespace's grants.
		verdict, err = c.guard.Protect(ctx, c.owner, nil, probes...)
		c.retry(err)
	}
	for _, b := range c.backends {
		if verdict.Action == guard.Withdraw {
			outcome = Outcome{State: Refused, Reason: verdict.Reason, Message: verdict.Message}
			b.withdraw(ctx)
			b.count(Refused)
			continue
		}
		if held && b.on {
			b.updateHeld(ctx)
		}
		// Otherwise a tenant could keep an earlier route, and so his visitors' tokens, by making the new one invalid.
		// It is a patch of its own, since admission may refuse any other change.
		if c.settings.RemoveAuthorization && !b.settled {
			b.amend(ctx, func(target client.Object) bool { return view(target).removeAuthorization() })
		}
	}
	outcome.ServiceLabels = ambient.ServiceLabels(verdict.Labels)
	return outcome, errors.Join(c.err, c.guard.Prune(ctx, c.owner, verdict))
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

// amend changes the objects of routes that otherwise stay as they are. An update adopts an object, so it leaves
// out one that may not be taken over.
func (b *backend) amend(ctx context.Context, change func(target client.Object) bool) {
	existing, err := b.listIfServed(ctx)
	b.retry(err)
	for _, object := range existing {
		if object.GetDeletionTimestamp() == nil && b.checkTakeover(ctx, object) == nil {
			_, err := b.children.Update(ctx, object, change)
			b.retry(err)
		}
	}
}

// leadsNowhereNew reports whether each rule has the destination of one whose prefix is stored already.
func leadsNowhereNew(wanted, stored []routing.Rule) bool {
	all, reached := sets.New[routing.Backend](), sets.New[routing.Backend]()
	for _, rule := range slices.DeleteFunc(slices.Clone(wanted), isRedirect) {
		destination := routing.Backend{Name: rule.Service, Port: rule.Port}
		all.Insert(destination)
		if slices.ContainsFunc(withPrefixOf(rule, stored), func(old routing.Rule) bool { return old.Service == rule.Service && old.Port == rule.Port }) {
			reached.Insert(destination)
		}
	}
	return all.Equal(reached)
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
