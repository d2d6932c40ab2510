// Package fake stands in for a publisher in the unit tests of a reconciler. It needs no cluster.
//
// It records each owner's routes, refuses invalid ones, and otherwise returns the
// outcome that the test has chosen. What depends on the cluster, such as gateways, namespaces and
// waypoints, needs a real API server: see package routingtest.
package fake

import (
	"context"
	"errors"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/siblings"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Publisher is a [publish.Interface] that writes nothing. It is safe for concurrent use.
type Publisher struct {
	settings routing.Settings

	mutex   sync.Mutex
	routes  map[client.ObjectKey][]routing.Route
	outcome publish.Outcome
	err     error
}

var _ publish.Interface = (*Publisher)(nil)

// NewPublisher returns a publisher for which every valid route is ready.
func NewPublisher(settings routing.Settings) *Publisher {
	return &Publisher{
		settings: settings, routes: map[client.ObjectKey][]routing.Route{},
		outcome: publish.Outcome{State: publish.Ready, Reason: reason.Published, Message: "The route is recorded"},
	}
}

// Return chooses what publishing a valid route returns from now on. Keep and Withdraw return the error too.
func (p *Publisher) Return(outcome publish.Outcome, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.outcome, p.err = outcome, err
}

// Routes returns the owner's last valid routes, or none once they are withdrawn.
func (p *Publisher) Routes(owner client.Object) []routing.Route {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.routes[client.ObjectKeyFromObject(owner)])
}

// Publish records one route.
func (p *Publisher) Publish(ctx context.Context, owner client.Object, route routing.Route, _ ...ambient.Probe) (publish.Outcome, error) {
	return p.PublishAll(ctx, owner, []routing.Route{route})
}

// PublishAll records the routes, unless one is invalid or the owner is being deleted.
func (p *Publisher) PublishAll(ctx context.Context, owner client.Object, routes []routing.Route, _ ...ambient.Probe) (publish.Outcome, error) {
	if len(routes) == 0 {
		return publish.Outcome{State: publish.Ready, Reason: reason.NoRoutes, Message: "There is no route to publish"}, p.Withdraw(ctx, owner)
	}
	if owner.GetDeletionTimestamp() != nil {
		return publish.Outcome{State: publish.Pending, Reason: reason.OwnerDeleted, Message: "The owner is being deleted"}, nil
	}
	var errs []error
	for i, route := range routes {
		errs = append(errs, route.Check(p.settings), siblings.CheckName(route, routes[:i]))
		if p.settings.UseIstio {
			errs = append(errs, siblings.CheckIstioOrder(route, routes[:i], p.settings))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return publish.Outcome{State: publish.Refused, Reason: reason.InvalidRoute, Message: err.Error()}, nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.routes[client.ObjectKeyFromObject(owner)] = slices.Clone(routes)
	return p.outcome, p.err
}

// Keep changes nothing.
func (p *Publisher) Keep(context.Context, client.Object, []string, ...ambient.Probe) (publish.Outcome, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return publish.Outcome{State: publish.Ready, Reason: reason.Kept, Message: "The route is left as it is"}, p.err
}

// Withdraw forgets the owner's routes, unless it is to fail.
func (p *Publisher) Withdraw(_ context.Context, owner client.Object) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.err == nil {
		delete(p.routes, client.ObjectKeyFromObject(owner))
	}
	return p.err
}
