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
func (c *call) withPolicies(ctx context.Context, services []string, allowed []ambient.Probe, publish func(context.Context) (result, error)) (Outcome, error) {
	owner, probes := c.owner, make([]guard.Probe, len(allowed))
	for i, probe := range allowed {
		probes[i] = guard.Probe(probe)
	}
	if owner.GetDeletionTimestamp() != nil {
		c.count(nil)
		deleted := Outcome{State: Pending, Reason: reason.OwnerDeleted, Message: "The owner is being deleted"}
		if !heldByFinalizer(owner) {
			return deleted, nil
		}
		publish = func(context.Context) (result, error) { return result{Outcome: deleted}, nil }
	}
	verdict, err := c.guard.Protect(ctx, owner, services, probes...)
	errs := []error{err}
	published := result{Outcome: Outcome{State: Pending, Reason: verdict.Reason, Message: verdict.Message}}
	switch verdict.Action {
	case guard.Publish:
		published, err = publish(ctx)
		errs = append(errs, err)
	case guard.Hold:
		c.countAll(Pending)
		if verdict.Reason == reason.EnforcementUnknown && owner.GetDeletionTimestamp() == nil {
			for _, backend := range c.on {
				errs = append(errs, backend.updateHeld(ctx))
			}
		}
	case guard.Withdraw: // below, since the second verdict can ask for it too
	}
	dropsService := slices.ContainsFunc(slices.Collect(maps.Keys(verdict.Labels)), func(name string) bool { return !slices.Contains(services, name) })
	if dropsService && !published.stored && verdict.Action != guard.Withdraw {
		// The previous route still leads to that Service, so its policies must keep following the namespace's grants.
		verdict, err = c.guard.Protect(ctx, owner, nil, probes...)
		errs = append(errs, err)
	}
	outcome := published.Outcome
	if verdict.Action == guard.Withdraw {
		outcome = Outcome{State: Refused, Reason: verdict.Reason, Message: verdict.Message}
		errs = append(errs, c.withdrawRoutes(ctx))
		c.countAll(Refused)
	} else if c.settings.RemoveAuthorization && (!published.stored || outcome.Reason == reason.Kept) {
		// Otherwise a tenant could keep an earlier route, and so his visitors' tokens, by making the new one invalid.
		for _, backend := range c.backends() {
			errs = append(errs, backend.removeAuthorization(ctx))
		}
	}
	outcome.ServiceLabels = ambient.ServiceLabels(verdict.Labels)
	return outcome, errors.Join(append(errs, c.guard.Prune(ctx, owner, verdict))...)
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

func isService(backend routing.Backend) bool { return backend.Group == "" && backend.Kind == "Service" }

// heldByFinalizer reports whether someone's finalizer keeps a deleted owner, and so its pods and route,
// indefinitely. The garbage collector's finalizers do not count: a new child would only delay it.
func heldByFinalizer(owner client.Object) bool {
	held := owner.GetFinalizers()
	return len(held) > 0 && !slices.Contains(held, metav1.FinalizerDeleteDependents) && !slices.Contains(held, metav1.FinalizerOrphanDependents)
}
