// Package publish keeps an owner's route true in a cluster, on whichever back ends are on.
//
// Make one [Publisher] for a controller, pass it to the builder's WatchesRawSource, and call
// [Publisher.Publish] in each reconcile. The objects are owned by the owner, and are collected with it.
//
// The controller needs get, list, watch, create, patch and delete on virtualservices and httproutes.
// A kind that is missing or forbidden shows in the [Outcome], and stops nothing else.
// With list and watch on both groups' gateways and on gatewayclasses, the outcome also tells of a
// gateway that is missing or unfit. Without them, it goes by the route objects alone.
//
// With [routing.Settings.Waypoint] set, a route stands only behind the policies of package [ambient],
// which lists the further rights. Without it, they serve only to remove policies made earlier.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/sources"
)

// Publisher publishes one route for each owner of one kind.
type Publisher struct {
	on, off  []backend
	guard    *ambient.Guard
	tally    *tally
	sources  sources.Group
	takeover Takeover
}

// Option is an optional part of a [Publisher].
type Option func(*options)

type options struct {
	ambient  ambient.Options
	takeover Takeover
}

// WithAmbient says where ambient authorization reads Services and pods. Default the API server.
func WithAmbient(readers ambient.Options) Option {
	return func(o *options) { o.ambient = readers }
}

var _ source.SyncingSource = (*Publisher)(nil)

// New returns a publisher for owners of the same kind as the empty object owner. The manager's
// scheme needs that kind and [routing.AddToScheme].
func New(mgr manager.Manager, owner client.Object, settings routing.Settings, with ...Option) (*Publisher, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	var chosen options
	for _, option := range with {
		option(&chosen)
	}
	guard, err := ambient.NewGuard(mgr, owner, settings, chosen.ambient)
	gateways, gatewaysErr := newGatewayReader(mgr, owner, settings)
	p := &Publisher{guard: guard, sources: sources.Group{guard, gateways.Group}, takeover: chosen.takeover}
	if err := errors.Join(err, gatewaysErr,
		addBackend(p, mgr, owner, virtualServices(settings, gateways)), addBackend(p, mgr, owner, httpRoutes(settings, gateways))); err != nil {
		return nil, fmt.Errorf("set up routing (is routing.AddToScheme called?): %w", err)
	}
	ownerKind, err := mgr.GetClient().GroupVersionKindFor(owner)
	if err != nil {
		return nil, fmt.Errorf("look up the owner's kind: %w", err)
	}
	p.tally = newTally(mgr.GetCache(), owner, ownerKind.Kind)
	p.sources = append(p.sources, p.tally)
	for _, backend := range p.backends() {
		p.sources = append(p.sources, backend)
	}
	return p, nil
}

// Publish creates or repairs the owner's route objects. The object of a back end that is off stays
// until every back end that is on has accepted the route. A VirtualService also waits until the
// HTTPRoute is served on the same hosts and ports, and is kept up to date meanwhile. The objects of an
// earlier route stay when the new one is invalid, and so do any that [ErrProtected] keeps from being taken over.
//
// Behind a waypoint, the route waits for its policies and for [Outcome.ServiceLabels], and is removed
// from every back end when access control is lost. The probes are let through that waypoint.
//
// The outcome is always meaningful. The error is not nil if the caller should retry.
func (p *Publisher) Publish(ctx context.Context, owner client.Object, route routing.Route, probes ...ambient.Probe) (Outcome, error) {
	services := make([]string, len(route.Rules))
	for i, rule := range route.Rules {
		services[i] = rule.Service
	}
	if p.takeover.Recognize == nil {
		p = p.takingOver(takeoverOf(route))
	}
	return p.guarded(ctx, owner, services, probes, func() (Outcome, error) { return p.publish(ctx, owner, route) })
}

func (p Publisher) takingOver(takeover Takeover) *Publisher {
	p.on, p.off = slices.Clone(p.on), slices.Clone(p.off)
	for _, backends := range [][]backend{p.on, p.off} {
		for i := range backends {
			backends[i] = backends[i].takingOver(takeover)
		}
	}
	return &p
}

// Keep is for an owner whose route must stay as it is, such as one whose spec has become unusable.
// It goes on following who may reach the route's Services, and removes the route if access control
// is lost. Otherwise the outcome is Ready, which says nothing of the route itself.
func (p *Publisher) Keep(ctx context.Context, owner client.Object, services []string, probes ...ambient.Probe) (Outcome, error) {
	return p.guarded(ctx, owner, services, probes, func() (Outcome, error) {
		return Outcome{State: Ready, Reason: "Kept", Message: "The route is left as it is"}, nil
	})
}

// guarded puts policies before the route, and their removal after it.
func (p *Publisher) guarded(ctx context.Context, owner client.Object, services []string, probes []ambient.Probe, publish func() (Outcome, error)) (Outcome, error) {
	if owner.GetDeletionTimestamp() != nil {
		p.tally.record(ctx, owner, nil)
		publish = func() (Outcome, error) {
			return Outcome{State: Pending, Reason: "OwnerDeleted", Message: "The owner is being deleted"}, nil
		}
		if !lingers(owner) {
			return publish()
		}
	}
	verdict, guardErr := p.guard.Protect(ctx, owner, services, probes...)
	outcome := Outcome{State: Pending, Reason: verdict.Reason, Message: verdict.Message}
	var err error
	switch verdict.Action {
	case ambient.Publish:
		outcome, err = publish()
	case ambient.Withdraw:
		outcome.State, err = Refused, withdraw(ctx, owner, p.backends())
	case ambient.Hold:
	}
	if verdict.Action != ambient.Publish {
		p.countAll(ctx, owner, outcome.State)
	}
	outcome.ServiceLabels = verdict.Labels
	return outcome, errors.Join(guardErr, err, p.guard.Prune(ctx, owner, verdict))
}

func (p *Publisher) countAll(ctx context.Context, owner client.Object, state State) {
	all := states{}
	for _, backend := range p.on {
		all[backend.name()] = state
	}
	p.tally.record(ctx, owner, all)
}

// lingers reports whether someone's finalizer keeps a deleted owner, and so its pods and route, for
// who knows how long. While the garbage collector is at work, a new child would only hold it up.
func lingers(owner client.Object) bool {
	held := owner.GetFinalizers()
	return len(held) > 0 && !slices.Contains(held, metav1.FinalizerDeleteDependents) && !slices.Contains(held, metav1.FinalizerOrphanDependents)
}

func (p *Publisher) publish(ctx context.Context, owner client.Object, route routing.Route) (Outcome, error) {
	// A route on one back end would let requests around the protection on the other.
	for _, backend := range p.backends() {
		if err := backend.checkExisting(ctx, owner, route); err != nil {
			outcome, err := failure(err)
			p.countAll(ctx, owner, outcome.State)
			return outcome, err
		}
	}
	result := Outcome{State: Ready, Reason: "RoutingOff", Message: "No routing back end is on"}
	var messages, notices, warnings []string
	var objects []Object
	var errs []error
	each := states{}
	for i, backend := range p.on {
		outcome, err := backend.publish(ctx, owner, route)
		if i == 0 || outcome.worseThan(result) {
			result, messages = outcome, nil
		}
		if outcome.State == result.State {
			messages = append(messages, outcome.Message)
		}
		notices, errs = append(notices, outcome.Notices...), append(errs, err)
		objects, warnings = append(objects, outcome.Objects...), append(warnings, outcome.Warnings...)
		each[backend.name()] = outcome.State
	}
	if len(messages) > 0 {
		result.Message = strings.Join(slices.Compact(messages), "; ")
	}
	result.Notices, result.Objects, result.Warnings = notices, objects, warnings
	for _, backend := range p.off {
		errs = append(errs, backend.retire(ctx, owner, route, &result))
	}
	if len(p.on) == 1 {
		each[p.on[0].name()] = result.State // which retiring may have changed
	}
	p.tally.record(ctx, owner, each)
	if result.State != Ready {
		result.Warnings = nil
	}
	result.Message = strings.Join(append([]string{result.Message}, result.Warnings...), "; ")
	return result, errors.Join(errs...)
}

// Withdraw removes the owner's route from every back end at once, and then its policies as
// [ambient.Guard.Revoke] does.
func (p *Publisher) Withdraw(ctx context.Context, owner client.Object) error {
	p.tally.record(ctx, owner, nil)
	return errors.Join(withdraw(ctx, owner, p.backends()), p.guard.Revoke(ctx, owner))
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
	return p.sources.Start(ctx, queue)
}

// WaitForSync returns once the existing route objects are known. The controller calls it.
func (p *Publisher) WaitForSync(ctx context.Context) error { return p.sources.WaitForSync(ctx) }

// String names the publisher in the controller's log.
func (p *Publisher) String() string { return "routes" }
