package guard

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// Action is what must happen to a route.
type Action int

const (
	// Hold means that the route must be neither created nor changed for now.
	Hold Action = iota
	// Publish means that authorization is enforced, or is not configured.
	Publish
	// Withdraw means that authorization cannot be enforced, so the caller must remove the route.
	Withdraw
)

// Verdict is the result of [Guard.Protect].
type Verdict struct {
	Action Action
	// Reason, in CamelCase, and Message explain any action but Publish.
	Reason, Message string
	// Labels are for the writer of the Services to set, after the action.
	Labels ServiceLabels

	// released are the Services that need no policies, untrusted those whose pods' policy must be deleted, and
	// dropped those that the route no longer leads to.
	released, untrusted, dropped []string
}

// object records a problem, unless a more severe or an earlier one is recorded.
func (v *Verdict) object(action Action, why *problem) {
	if why != nil && (v.Action == Publish || v.Action == Hold && action == Withdraw) {
		v.Action, v.Reason, v.Message = action, why.reason, why.message
	}
}

func (v *Verdict) release(service string) {
	v.Labels[service], v.released = nil, append(v.released, service)
}

type planned struct {
	plan
	service *corev1.Service
}

// Protect writes the policies for the Services that the owner's route leads to. It reads everything
// first, so that a failed read changes nothing. No Services means those that have policies now,
// since a route without any is invalid and leaves the earlier one standing. A Service that has
// policies and is not among the given ones loses its grants in [Guard.Prune].
//
// The verdict is always meaningful. The error is not nil if the caller should retry.
func (g *Guard) Protect(ctx context.Context, owner client.Object, services []string, probes ...Probe) (Verdict, error) {
	verdict := Verdict{Action: Publish, Labels: ServiceLabels{}}
	own := g.policiesOf(ctx, owner, services...)
	existing, err := own.List(ctx)
	// If the kind is missing or forbidden, the plans that need it report that themselves.
	if found := fault.Of(err, ""); g.isOn() && err != nil && (found.Retry != nil || !found.Lasting) {
		return unread(err)
	}
	hasPolicy, wanted := servicesOf(existing), sets.New(services...)
	if len(wanted) == 0 {
		wanted = hasPolicy
	}
	if !g.isOn() {
		for service := range hasPolicy.Union(wanted) {
			verdict.release(service)
		}
		return verdict, errors.Join(fault.OfCleanUp(err, false), g.checkProfile(ctx, owner, wanted, &verdict))
	}
	for service := range hasPolicy.Difference(wanted) {
		verdict.Labels[service], verdict.dropped = nil, append(verdict.dropped, service)
	}

	var plans []planned
	for _, name := range sets.List(wanted) {
		service, err := g.readService(ctx, owner, name)
		if err != nil {
			return unread(err)
		}
		if service == nil {
			verdict.object(Hold, problemf(reason.NoService, "The route waits for Service %q", name))
			continue
		}
		wish, err := g.readPlan(ctx, service, hasPolicy.Has(name), probes)
		if err != nil {
			return unread(err)
		}
		plans = append(plans, planned{wish, service})
	}
	var errs []error
	for _, wish := range plans {
		errs = append(errs, g.carryOut(ctx, own, wish, &verdict))
	}
	errs = append(errs, g.checkProfile(ctx, owner, wanted, &verdict))
	return verdict, errors.Join(errs...)
}

func unread(err error) (Verdict, error) {
	return Verdict{Action: Hold, Reason: reason.Retrying, Message: err.Error()}, fault.Of(err, "").Retry
}

func (g *Guard) carryOut(ctx context.Context, own *ownPolicies, wish planned, verdict *Verdict) error {
	name := wish.service.Name
	verdict.object(Withdraw, wish.refusal)
	verdict.object(Hold, wish.delay)
	if wish.atWaypoint == nil {
		verdict.release(name)
		return nil
	}
	var errs []error
	trusted, stored := wish.atPods != nil, true
	for _, desired := range []*unstructured.Unstructured{wish.atWaypoint, wish.atPods} {
		if desired == nil {
			break
		}
		applied, err := g.apply(ctx, own, desired)
		outdated := applied.Object != nil && admitsMore(applied.Object, desired)
		if outdated && err == nil {
			err = fmt.Errorf("%s admits more than it should, since the API server did not keep our change to it", policy{applied.Object})
		}
		if err == nil {
			continue
		}
		found := fault.Of(err, reason.PolicyRejected)
		errs = append(errs, found.Retry)
		if outdated && !found.Lasting {
			found.Reason = reason.PolicyOutdated
		}
		if outdated || applied.Object == nil && found.Lasting {
			verdict.object(Withdraw, &problem{found.Reason, err.Error()})
			trusted = false
			break
		}
		// The users whom the stored policy allows are still authorized, so the route stays.
		verdict.object(Hold, &problem{found.Reason, err.Error()})
		if stored = applied.Object != nil; !stored {
			break
		}
	}
	if !trusted {
		verdict.untrusted = append(verdict.untrusted, name)
	} else if stored {
		verdict.Labels[name] = wish.labels
		verdict.object(checkLabels(wish.service, wish.labels))
	}
	return errors.Join(errs...)
}

// apply uses no fallback name if this one is taken, since someone else's policy of that name may be meant for
// the same Service.
func (g *Guard) apply(ctx context.Context, own *ownPolicies, desired *unstructured.Unstructured) (childset.Applied[*unstructured.Unstructured], error) {
	desired.SetName(g.withRole(desired.GetName()))
	return own.Apply(ctx, childset.Child[*unstructured.Unstructured]{
		Desired: desired, Copy: copyPolicy, ExactName: true,
		Is:     func(found *unstructured.Unstructured) bool { return found.GetName() == desired.GetName() },
		Insist: func(live *unstructured.Unstructured) bool { return admitsMore(live, desired) },
	})
}

func servicesOf(policies []*unstructured.Unstructured) sets.Set[string] {
	services := sets.New[string]()
	for _, p := range policies {
		services.Insert(serviceOf(p.GetName()))
	}
	return services
}
