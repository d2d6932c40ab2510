package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// call is one call of a publisher, for one owner.
type call struct {
	*Publisher
	owner    client.Object
	record   *watch.Owner
	routes   []routing.Route
	backends []*backend
	// ownGrants are the owner's, and granted those that its routes need.
	ownGrants *childset.Children[*referenceGrant]
	granted   []types.UID
	// err joins the errors for which the caller should retry.
	err error
}

func (p *Publisher) begin(owner client.Object, routes []routing.Route) (*call, error) {
	ownerKind := p.owners.Kind.GroupKind()
	switch kind, _ := p.owners.Client.GroupVersionKindFor(owner); {
	case !p.owners.Started():
		return nil, errors.New("the publisher has not been started; pass it to the controller builder's WatchesRawSource")
	case kind.GroupKind() != ownerKind:
		return nil, fmt.Errorf("the publisher is for owners of kind %s, and was given a %T", ownerKind, owner)
	case owner.GetUID() == "":
		return nil, fmt.Errorf("%s %s has no UID; pass the object as it was read from the cluster", ownerKind.Kind, owner.GetName())
	}
	c := &call{Publisher: p, owner: owner, record: p.owners.Track(owner), routes: routes, ownGrants: p.grants.Of(owner, nil)}
	for _, kind := range p.kinds {
		b := &backend{call: c, routeKind: kind, children: kind.set.Of(owner, c.recognizer())}
		b.children.Check = b.checkTakeover
		c.backends = append(c.backends, b)
	}
	return c, nil
}

// retry keeps an error, which may be nil, for the caller.
func (c *call) retry(err error) { c.err = errors.Join(c.err, err) }

// fail turns an error into an outcome, and keeps it if a retry can help.
func (c *call) fail(err error) Outcome {
	outcome, err := failure(err)
	c.retry(err)
	return outcome
}

// publish also reports whether no object of a back end that is on still leads to a Service that the routes have dropped.
func (c *call) publish(ctx context.Context) (outcome Outcome, settled bool) {
	// A route on one back end would let requests bypass the protection on the other.
	for _, b := range c.backends {
		if err := b.checkExisting(ctx); err != nil {
			outcome = c.fail(err)
			c.countAll(outcome.State)
			return outcome, false
		}
	}
	if !slices.ContainsFunc(c.backends, func(b *backend) bool { return b.on }) {
		outcome = Outcome{State: Ready, Reason: reason.RoutingOff, Message: "No routing back end is on"}
	}
	for _, b := range c.backends {
		if b.on {
			published := b.publish(ctx)
			b.count(published.State)
			outcome.add(published)
		}
	}
	for _, b := range c.backends {
		if !b.on {
			b.retire(ctx, &outcome)
		}
		if b.kind == httpRouteKind {
			c.releaseGrants(ctx, b.settled, &outcome)
		}
	}
	if outcome.State != Ready {
		outcome.Warnings = nil
	}
	outcome.Message = strings.Join(append([]string{outcome.Message}, outcome.Warnings...), "; ")
	return outcome, !slices.ContainsFunc(c.backends, func(b *backend) bool { return b.on && !b.settled })
}

// served is the best answer of any gateway for any object that the owner has, including those that this call could not replace.
func (c *call) served(ctx context.Context) metav1.ConditionStatus {
	served, forwards := metav1.ConditionFalse, servicesOf(c.routes...).Len() > 0
	for _, b := range c.backends {
		existing, err := b.listIfServed(ctx)
		if err != nil {
			served = metav1.ConditionUnknown
		}
		for _, object := range existing {
			if forwards && len(describe(object).Rules) == 0 {
				continue // it only redirects, so requests do not arrive just because it is served
			}
			for _, a := range view(object).attach(ctx, c.cachedGateways()) {
				if a.Served == metav1.ConditionTrue {
					return a.Served
				}
				if a.Served != metav1.ConditionFalse {
					served = metav1.ConditionUnknown
				}
			}
		}
	}
	return served
}

// withdraw removes the routes, and then their policies.
func (c *call) withdraw(ctx context.Context) error {
	c.countAll("")
	for _, b := range c.backends {
		b.withdraw(ctx)
	}
	return errors.Join(c.err, c.guard.Revoke(ctx, c.owner))
}

// count notes the state of the owner's routes on this back end, for the gauge of routes. An empty one is not counted.
func (b *backend) count(state State) {
	watch.Edit(b.record, b.kind, func(noted *State) { *noted = state })
}

func (c *call) countAll(state State) {
	for _, b := range c.backends {
		b.count(state)
	}
}

func (p *Publisher) countRoutes(add meters.Add) {
	for _, kind := range p.kinds {
		if !kind.on || !watch.IsClosed(p.owners.Manager.Elected()) {
			continue
		}
		counts := map[State]float64{}
		p.owners.Each(client.ObjectKey{}, func(record *watch.Owner, cached client.Object) {
			if cached != nil {
				watch.Edit(record, kind.kind, func(state *State) { counts[*state]++ })
			}
		})
		for _, state := range []State{Ready, Pending, Refused} {
			add(counts[state], p.owners.Kind.Kind, kind.kind, strings.ToLower(string(state)))
		}
	}
}
