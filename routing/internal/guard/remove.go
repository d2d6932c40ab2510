package guard

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
)

// Prune removes the policies that the verdict has no use for. Those of a Service that is leaving the
// waypoint stay until its labels are gone. One that the route has dropped is treated as by [Guard.Revoke].
func (g *Guard) Prune(ctx context.Context, owner client.Object, verdict Verdict) error {
	services := slices.Concat(verdict.released, verdict.untrusted, verdict.dropped)
	if len(services) == 0 {
		return nil
	}
	own := g.policiesOf(ctx, owner, services...)
	existing, err := own.List(ctx)
	if err != nil {
		return fault.OfCleanUp(err, false) // the verdict has said so, if it matters
	}
	var errs []error
	for service := range servicesOf(existing) {
		switch {
		case slices.Contains(verdict.untrusted, service):
			errs = append(errs, g.remove(ctx, own, existing, service+podsSuffix))
		case slices.Contains(verdict.dropped, service):
			errs = append(errs, g.revoke(ctx, owner, own, existing, service))
		case slices.Contains(verdict.released, service):
			labelled, err := g.stillLabelled(ctx, owner, service)
			if err == nil && !labelled {
				err = g.remove(ctx, own, existing, service+podsSuffix, service+waypointSuffix)
			}
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Revoke is for an owner whose route has been withdrawn. It removes the owner's policies, but as
// long as a Service has its waypoint labels, it leaves a policy there that admits nobody.
func (g *Guard) Revoke(ctx context.Context, owner client.Object) error {
	existing, err := g.policiesOf(ctx, owner).List(ctx)
	errs := []error{fault.OfCleanUp(err, g.isOn())}
	for service := range servicesOf(existing) {
		errs = append(errs, g.revoke(ctx, owner, g.policiesOf(ctx, owner, service), existing, service))
	}
	return errors.Join(errs...)
}

func (g *Guard) revoke(ctx context.Context, owner client.Object, own *ownPolicies, existing []*unstructured.Unstructured, service string) error {
	podsErr := g.remove(ctx, own, existing, service+podsSuffix)
	labelled, err := g.stillLabelled(ctx, owner, service)
	switch {
	case err != nil:
	case labelled && owner.GetDeletionTimestamp() == nil:
		_, err = g.apply(ctx, own, waypointPolicy(service, nil))
	case !labelled:
		err = g.remove(ctx, own, existing, service+waypointSuffix)
	}
	return errors.Join(podsErr, err)
}

func (g *Guard) stillLabelled(ctx context.Context, owner client.Object, name string) (bool, error) {
	service, err := g.readService(ctx, owner, name)
	return service != nil && isLabelled(service), err
}

// remove deletes the named policies in order, and stops at the first failure.
func (g *Guard) remove(ctx context.Context, own *ownPolicies, existing []*unstructured.Unstructured, names ...string) error {
	for _, name := range names {
		if i := slices.IndexFunc(existing, func(p *unstructured.Unstructured) bool { return p.GetName() == g.withRole(name) }); i >= 0 {
			if err := own.Delete(ctx, existing[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
