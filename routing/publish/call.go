package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	owner  client.Object
	record *watch.Owner
	routes []routing.Route
	// recognize may be nil.
	recognize childset.Recognizer[routing.Route]
	on, off   []backend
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
	c := &call{Publisher: p, owner: owner, record: p.owners.Track(owner), routes: routes, recognize: p.takeover.Recognize}
	if c.recognize == nil && len(routes) > 0 {
		c.recognize = c.recognizeByRoutes
	}
	for _, kind := range p.kinds {
		kind.addTo(c)
	}
	return c, nil
}

func (c *call) backends() []backend { return slices.Concat(c.on, c.off) }

func (c *call) publish(ctx context.Context) (result, error) {
	// A route on one back end would let requests bypass the protection on the other.
	for _, backend := range c.backends() {
		if err := backend.checkExisting(ctx); err != nil {
			outcome, err := failure(err)
			outcome.Served = c.served(ctx)
			c.countAll(outcome.State)
			return result{Outcome: outcome}, err
		}
	}
	var outcomes []Outcome
	var states []State
	var errs []error
	stored := true
	for _, backend := range c.on {
		published, err := backend.publish(ctx)
		outcomes, states, errs = append(outcomes, published.Outcome), append(states, published.State), append(errs, err)
		stored = stored && published.stored
	}
	outcome := Outcome{State: Ready, Reason: reason.RoutingOff, Message: "No routing back end is on"}
	if len(outcomes) > 0 {
		outcome = worstOf(outcomes)
	}
	wasReady := outcome.State == Ready
	for _, backend := range c.off {
		errs = append(errs, backend.retire(ctx, &outcome))
	}
	if !wasReady {
		outcome.Served = c.served(ctx)
	}
	if len(states) == 1 {
		states[0] = outcome.State // which retiring may have changed
	}
	c.count(states)
	if outcome.State != Ready {
		outcome.Warnings = nil
	}
	outcome.Message = strings.Join(append([]string{outcome.Message}, outcome.Warnings...), "; ")
	return result{outcome, stored}, errors.Join(errs...)
}

// served looks at every object that the owner has, including those that this call could not replace.
func (c *call) served(ctx context.Context) metav1.ConditionStatus {
	served := metav1.ConditionFalse
	for _, backend := range c.backends() {
		served = eitherServes(served, backend.served(ctx))
	}
	return served
}

func (c *call) withdrawRoutes(ctx context.Context) (err error) {
	for _, backend := range c.backends() {
		err = errors.Join(err, backend.withdraw(ctx))
	}
	return err
}

func (c *call) withdrawAll(ctx context.Context) error {
	c.count(nil)
	return errors.Join(c.withdrawRoutes(ctx), c.guard.Revoke(ctx, c.owner))
}

// count notes the state of the owner's route on each back end that is on, for the gauge of routes.
func (c *call) count(states []State) {
	watch.Edit(c.record, c.owners, func(noted *[]State) { *noted = states })
}

func (c *call) countAll(state State) { c.count(slices.Repeat([]State{state}, len(c.on))) }

func (p *Publisher) countRoutes(add meters.Add) {
	if !watch.IsClosed(p.owners.Manager.Elected()) {
		return
	}
	var on []string
	for _, kind := range p.kinds {
		if name, isOn := kind.state(); isOn {
			on = append(on, name)
			for _, outcome := range []string{"ready", "pending", "refused"} {
				add(0, p.owners.Kind.Kind, name, outcome)
			}
		}
	}
	p.owners.Each(client.ObjectKey{}, func(record *watch.Owner, cached client.Object) {
		watch.Edit(record, p.owners, func(states *[]State) {
			for i := 0; cached != nil && i < len(*states); i++ {
				add(1, p.owners.Kind.Kind, on[i], strings.ToLower(string((*states)[i])))
			}
		})
	})
}
