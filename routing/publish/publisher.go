// Package publish keeps an owner's route true in a cluster, on whichever back ends are on.
//
// Make one [Publisher] for a controller, pass it to the builder's WatchesRawSource, and call
// [Publisher.Publish] in each reconcile. The objects are owned by the owner, and are collected with it.
//
// The controller needs get, list, watch, create, patch and delete on virtualservices and httproutes.
// A kind that is missing or forbidden shows in the [Outcome], and stops nothing else.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Publisher publishes one route for each owner of one kind.
type Publisher struct {
	on, off []backend
}

var _ source.SyncingSource = (*Publisher)(nil)

// New returns a publisher for owners of the same kind as the empty object owner. The manager's
// scheme needs that kind and [routing.AddToScheme].
func New(mgr manager.Manager, owner client.Object, settings routing.Settings) (*Publisher, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	p := &Publisher{}
	if err := errors.Join(addBackend(p, mgr, owner, virtualServices(settings)), addBackend(p, mgr, owner, httpRoutes(settings))); err != nil {
		return nil, fmt.Errorf("set up routing (is routing.AddToScheme called?): %w", err)
	}
	return p, nil
}

// Publish creates or repairs the owner's route objects. The object of a back end that is off stays,
// unchanged, until every back end that is on has accepted the route. So do the objects of an
// earlier route when the new one is invalid.
//
// The outcome is always meaningful. The error is not nil if the caller should retry.
func (p *Publisher) Publish(ctx context.Context, owner client.Object, route routing.Route) (Outcome, error) {
	if owner.GetDeletionTimestamp() != nil {
		// A new child would hold up a deletion in the foreground.
		return Outcome{State: Pending, Reason: "OwnerDeleted", Message: "The owner is being deleted"}, nil
	}
	result := Outcome{State: Ready, Reason: "RoutingOff", Message: "No routing back end is on"}
	var messages, notices []string
	var errs []error
	for i, backend := range p.on {
		outcome, err := backend.publish(ctx, owner, route)
		if i == 0 || outcome.worseThan(result) {
			result, messages = outcome, nil
		}
		if outcome.State == result.State {
			messages = append(messages, outcome.Message)
		}
		notices, errs = append(notices, outcome.Notices...), append(errs, err)
	}
	if len(messages) > 0 {
		result.Message = strings.Join(slices.Compact(messages), "; ")
	}
	if result.State == Ready {
		errs = append(errs, withdraw(ctx, owner, p.off))
	}
	result.Notices = notices
	return result, errors.Join(errs...)
}

// Withdraw removes the owner's route from every back end at once.
func (p *Publisher) Withdraw(ctx context.Context, owner client.Object) error {
	return withdraw(ctx, owner, p.backends())
}

func withdraw(ctx context.Context, owner client.Object, backends []backend) error {
	var errs []error
	for _, backend := range backends {
		errs = append(errs, backend.withdraw(ctx, owner))
	}
	return errors.Join(errs...)
}

func (p *Publisher) backends() []backend { return slices.Concat(p.on, p.off) }

// Start watches the route objects until ctx ends. The controller calls it.
func (p *Publisher) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	for _, backend := range p.backends() {
		if err := backend.Start(ctx, queue); err != nil {
			return err
		}
	}
	return nil
}

// WaitForSync returns once the existing route objects are known. The controller calls it.
func (p *Publisher) WaitForSync(ctx context.Context) error {
	for _, backend := range p.backends() {
		if err := backend.WaitForSync(ctx); err != nil {
			return err
		}
	}
	return nil
}

// String names the publisher in the controller's log.
func (p *Publisher) String() string { return "routes" }
