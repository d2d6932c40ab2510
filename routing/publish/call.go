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
	// stored means that no object of a back end that is on still leads to a Service that the routes have dropped.
	stored bool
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
		c.backends = append(c.backends, &backend{call: c, routeKind: kind, children: kind.set.Of(owner, c.recognizer())})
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

func (c *call) publish(ctx context.Context) Outcome {
	// A route on one back end would let requests bypass the protection on the other.
	for _, b := range c.backends {
		if err := b.checkExisting(ctx); err != nil {
			outcome := c.fail(err)
			outcome.Served = c.served(ctx)
			c.countAll(outcome.State)
			return outcome
		}
	}
	var outcomes []Outcome
	states := make([]State, len(c.backends))
	for i, b := range c.backends {
		if b.on {
			published := b.publish(ctx)
			outcomes, states[i] = append(outcomes, published), published.State
		}
	}
	c.stored = !slices.ContainsFunc(c.backends, func(b *backend) bool { return b.on && !b.settled })
	if len(outcomes) == 0 {
		outcomes = []Outcome{{State: Ready, Reason: reason.RoutingOff, Message: "No routing back end is on"}}
	}
	outcome := worstOf(outcomes)
	wasReady := outcome.State == Ready
	for _, b := range c.backends {
		if !b.on {
			b.retire(ctx, &outcome)
		}
		if b.kind == httpRouteKind {
			c.releaseGrants(ctx, b.settled, &outcome)
		}
	}
	c.count(states)
	if !wasReady {
		outcome.Served = c.served(ctx)
	} else if outcome.State != Ready { // as retiring has found
		c.countAll(outcome.State)
	}
	if outcome.State != Ready {
		outcome.Warnings = nil
	}
	outcome.Message = strings.Join(append([]string{outcome.Message}, outcome.Warnings...), "; ")
	return outcome
}

// served looks at every object that the owner has, including those that this call could not replace.
func (c *call) served(ctx context.Context) metav1.ConditionStatus {
	served := metav1.ConditionFalse
	for _, b := range c.backends {
		existing, err := b.listIfServed(ctx)
		if err != nil {
			served = eitherServes(served, metav1.ConditionUnknown)
		}
		for _, object := range slices.DeleteFunc(existing, c.onlyRedirects) {
			served = eitherServes(served, servedByAny(view(object).attach(ctx, c.cachedGateways())))
		}
	}
	return served
}

// onlyRedirects is true of an object without a back end beside a route that has one. Requests do not arrive just because it is served.
func (c *call) onlyRedirects(object client.Object) bool {
	return len(describe(object).Rules) == 0 && servicesOf(c.routes...).Len() > 0
}

// withdraw removes the routes, and then their policies.
func (c *call) withdraw(ctx context.Context) error {
	c.count(nil)
	for _, b := range c.backends {
		b.withdraw(ctx)
	}
	return errors.Join(c.err, c.guard.Revoke(ctx, c.owner))
}

// count notes the state of the owner's routes on each back end, for the gauge of routes.
func (c *call) count(states []State) {
	watch.Edit(c.record, c.owners, func(noted *[]State) { *noted = states })
}

func (c *call) countAll(state State) { c.count(slices.Repeat([]State{state}, len(c.backends))) }

func (p *Publisher) countRoutes(add meters.Add) {
	for i, kind := range p.kinds {
		if !kind.on || !watch.IsClosed(p.owners.Manager.Elected()) {
			continue
		}
		counts := map[State]float64{}
		p.owners.Each(client.ObjectKey{}, func(record *watch.Owner, cached client.Object) {
			watch.Edit(record, p.owners, func(states *[]State) {
				if cached != nil && *states != nil {
					counts[(*states)[i]]++
				}
			})
		})
		for _, state := range []State{Ready, Pending, Refused} {
			add(counts[state], p.owners.Kind.Kind, kind.kind, strings.ToLower(string(state)))
		}
	}
}
