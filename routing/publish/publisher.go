// Package publish reconciles an owner's routes in a cluster, on whichever back ends are enabled.
//
// Make one [Publisher] for a controller, pass it to the builder's WatchesRawSource, and call
// [Publisher.Publish] in each reconcile. The objects are deleted with their owner. In unit tests, the
// package publish/fake stands in for it.
//
// The controller needs get, list, watch, create, patch and delete on virtualservices and httproutes, and
// update on its owners' finalizers. An HTTPRoute in another namespace than its back end needs the same on
// referencegrants. A kind that is missing or forbidden shows in the [Outcome], and stops nothing else.
// With list and watch on both groups' gateways and on gatewayclasses, the outcome also tells of a
// gateway that is missing or unfit. Without them, it goes by the route objects alone.
//
// With [routing.Settings.Waypoint] set, a route exists only behind the policies of package [ambient],
// which lists the additional RBAC permissions. Without it, those are used only to remove earlier
// policies.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/sources"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// ErrNotStarted means that no controller has started the publisher, so it could never see its objects.
var ErrNotStarted = errors.New("the publisher has not been started; pass it to the controller builder's WatchesRawSource")

// Interface is what a reconciler needs of a [Publisher], so that a test can give it a fake.
type Interface interface {
	Publish(ctx context.Context, owner client.Object, route routing.Route, probes ...ambient.Probe) (Outcome, error)
	PublishAll(ctx context.Context, owner client.Object, routes []routing.Route, probes ...ambient.Probe) (Outcome, error)
	Keep(ctx context.Context, owner client.Object, services []string, probes ...ambient.Probe) (Outcome, error)
	Withdraw(ctx context.Context, owner client.Object) error
}

// Publisher publishes the routes of each owner of one kind.
type Publisher struct {
	options
	client      client.Client
	ownerKind   schema.GroupKind
	hosts       []string
	hasWaypoint bool
	// removesAuthorization is [routing.Settings.RemoveAuthorization].
	removesAuthorization bool
	on, off              []backend
	gateways             *gatewayReader
	guard                *ambient.Guard
	routeGauge           *routeGauge
	sources              sources.Group
	started              *atomic.Bool
}

var (
	_ source.SyncingSource = (*Publisher)(nil)
	_ Interface            = (*Publisher)(nil)
)

// New returns a publisher for owners of the same kind as the empty object owner. The manager's
// scheme needs that kind and [routing.AddToScheme].
func New(mgr manager.Manager, owner client.Object, settings routing.Settings, with ...Option) (*Publisher, error) {
	p := &Publisher{
		client: mgr.GetClient(), hosts: settings.Hosts, hasWaypoint: settings.Waypoint != "",
		removesAuthorization: settings.RemoveAuthorization, started: &atomic.Bool{},
	}
	for _, option := range with {
		option(&p.options)
	}
	if err := errors.Join(settings.Validate(), p.validate()); err != nil {
		return nil, err
	}
	ownerKind, err := p.client.GroupVersionKindFor(owner)
	if err != nil {
		return nil, fmt.Errorf("look up the owner's kind: %w", err)
	}
	p.ownerKind, p.routeGauge = ownerKind.GroupKind(), newRouteGauge(mgr.GetCache(), owner, ownerKind.Kind)
	p.ambient.Role = cmp.Or(p.name, p.ambient.Role)
	p.guard, err = ambient.NewGuard(mgr, owner, settings, p.ambient)
	gateways, gatewaysErr := newGatewayReader(mgr, owner, settings)
	grants, grantsErr := newGrants(mgr, owner, settings, p.options)
	if err := errors.Join(err, gatewaysErr, grantsErr,
		addBackend(p, mgr, owner, virtualServices(settings, gateways)), addBackend(p, mgr, owner, httpRoutes(settings, gateways, grants))); err != nil {
		return nil, fmt.Errorf("set up routing (is routing.AddToScheme called?): %w", err)
	}
	p.gateways = gateways
	p.sources = sources.Group{p.guard, gateways.Group, grants, p.routeGauge}
	for _, backend := range p.backends() {
		p.sources = append(p.sources, backend)
	}
	return p, nil
}

// Publish creates or repairs the owner's route objects. The object of a back end that is off stays
// until every back end that is on has accepted the route, and so does one in a namespace that the route
// has left. A VirtualService also waits until the HTTPRoute is served on the same hosts and ports, and is
// kept up to date meanwhile. The objects of an earlier route stay when the new one is invalid, and so do
// any that [ErrProtected] keeps from being taken over.
//
// Behind a waypoint, the route waits for its policies and for [Outcome.ServiceLabels], and is removed
// from every back end when access control is lost. The probes are let through that waypoint.
//
// The outcome is always meaningful. The error is not nil if the caller should retry, or has misused the publisher.
func (p *Publisher) Publish(ctx context.Context, owner client.Object, route routing.Route, probes ...ambient.Probe) (Outcome, error) {
	return p.PublishAll(ctx, owner, []routing.Route{route}, probes...)
}

// PublishAll is [Publisher.Publish] for all the routes of an owner, each with a name of its own. An earlier
// route that is not among them is removed. A back end that cannot have one of them changes none.
// The outcome is the worst of theirs.
func (p *Publisher) PublishAll(ctx context.Context, owner client.Object, routes []routing.Route, probes ...ambient.Probe) (Outcome, error) {
	if err := p.checkCall(owner); err != nil {
		return invalidCall(err)
	}
	if len(routes) == 0 {
		if err := p.Withdraw(ctx, owner); err != nil {
			return failure(err)
		}
		return Outcome{State: Ready, Reason: reason.NoRoutes, Message: "There is no route to publish"}, nil
	}
	if p.takeover.Recognize == nil {
		p = p.takingOver(takeoverOf(routes, p.name, p.hosts))
	}
	services, unprotected := servicesToProtect(owner, routes)
	if p.hasWaypoint && unprotected != nil {
		err := p.Withdraw(ctx, owner)
		p.countAll(ctx, owner, Refused)
		return Outcome{State: Refused, Reason: reason.UnsupportedService, Message: unprotected.Error()}, err
	}
	return p.withPolicies(ctx, owner, services, probes, func() (result, error) { return p.publish(ctx, owner, routes) })
}

// Keep is for an owner whose routes must stay as they are, such as one whose spec has become invalid. It
// still updates who may reach their Services, and removes the routes if authorization can no longer be
// enforced. Otherwise the outcome is Ready, which says nothing about the routes themselves.
func (p *Publisher) Keep(ctx context.Context, owner client.Object, services []string, probes ...ambient.Probe) (Outcome, error) {
	if err := p.checkCall(owner); err != nil {
		return invalidCall(err)
	}
	return p.withPolicies(ctx, owner, services, probes, func() (result, error) {
		return result{Outcome: Outcome{State: Ready, Reason: reason.Kept, Message: "The route is left as it is"}, stored: true}, nil
	})
}

// Withdraw removes the owner's routes from every back end at once, and then its policies as
// [ambient.Guard.Revoke] does.
func (p *Publisher) Withdraw(ctx context.Context, owner client.Object) error {
	if err := p.checkCall(owner); err != nil {
		return err
	}
	p.routeGauge.record(ctx, owner, nil)
	return errors.Join(p.withdraw(ctx, owner), p.guard.Revoke(ctx, owner))
}

func (p *Publisher) checkCall(owner client.Object) error {
	switch kind, _ := p.client.GroupVersionKindFor(owner); {
	case !p.started.Load():
		return ErrNotStarted
	case kind.GroupKind() != p.ownerKind:
		return fmt.Errorf("the publisher is for owners of kind %s, and was given a %T", p.ownerKind, owner)
	case owner.GetUID() == "":
		return fmt.Errorf("%s %s has no UID; pass the object as it was read from the cluster", p.ownerKind.Kind, owner.GetName())
	}
	return nil
}

// Recognizing returns the same publisher with another [Takeover.Recognize], for a caller that learns only
// in a reconcile which objects are the owner's.
func (p *Publisher) Recognizing(recognize func(owner client.Object, found routing.Route, controlled bool) (name string, hasShape bool)) *Publisher {
	takeover := p.takeover
	takeover.Recognize = recognize
	return p.takingOver(takeover)
}

func (p Publisher) takingOver(takeover Takeover) *Publisher {
	p.takeover.Recognize = takeover.Recognize
	p.on, p.off = slices.Clone(p.on), slices.Clone(p.off)
	for _, backends := range [][]backend{p.on, p.off} {
		for i := range backends {
			backends[i] = backends[i].takingOver(takeover)
		}
	}
	return &p
}

func (p *Publisher) publish(ctx context.Context, owner client.Object, routes []routing.Route) (result, error) {
	// A route on one back end would let requests bypass the protection on the other.
	for _, backend := range p.backends() {
		if err := backend.checkExisting(ctx, owner, routes); err != nil {
			outcome, err := failure(err)
			outcome.Served = p.served(ctx, owner, routes)
			p.countAll(ctx, owner, outcome.State)
			return result{Outcome: outcome}, err
		}
	}
	var outcomes []Outcome
	var errs []error
	each, stored := states{}, true
	for _, backend := range p.on {
		published, err := backend.publish(ctx, owner, routes)
		outcomes, errs = append(outcomes, published.Outcome), append(errs, err)
		each[backend.name()], stored = published.State, stored && published.stored
	}
	outcome := Outcome{State: Ready, Reason: reason.RoutingOff, Message: "No routing back end is on"}
	if len(outcomes) > 0 {
		outcome = worstOf(outcomes)
	}
	wasReady := outcome.State == Ready
	for _, backend := range p.off {
		errs = append(errs, backend.retire(ctx, owner, routes, &outcome))
	}
	if !wasReady {
		outcome.Served = p.served(ctx, owner, routes)
	}
	if len(p.on) == 1 {
		each[p.on[0].name()] = outcome.State // which retiring may have changed
	}
	p.routeGauge.record(ctx, owner, each)
	if outcome.State != Ready {
		outcome.Warnings = nil
	}
	outcome.Message = strings.Join(append([]string{outcome.Message}, outcome.Warnings...), "; ")
	return result{outcome, stored}, errors.Join(errs...)
}

// served looks at every object that the owner has, including those that this call could not replace.
func (p *Publisher) served(ctx context.Context, owner client.Object, routes []routing.Route) Served {
	served := ServedNo
	for _, backend := range p.backends() {
		objects, err := backend.stored(ctx, owner, routes)
		if err != nil {
			served = max(served, ServedUnknown)
		}
		for _, object := range objects {
			served = max(served, servedByAny(p.gateways.attach(ctx, owner.GetNamespace(), object)))
		}
	}
	return served
}

func (p *Publisher) withdraw(ctx context.Context, owner client.Object) error {
	var errs []error
	for _, backend := range p.backends() {
		errs = append(errs, backend.withdraw(ctx, owner))
	}
	return errors.Join(errs...)
}

func (p *Publisher) countAll(ctx context.Context, owner client.Object, state State) {
	all := states{}
	for _, backend := range p.on {
		all[backend.name()] = state
	}
	p.routeGauge.record(ctx, owner, all)
}

func (p *Publisher) backends() []backend { return slices.Concat(p.on, p.off) }

// Name is the one that [WithName] gave.
func (p *Publisher) Name() string { return p.name }

// Start watches the route objects until ctx ends. The controller calls it.
func (p *Publisher) Start(ctx context.Context, q queue) error {
	p.started.Store(true)
	return p.sources.Start(ctx, q)
}

// WaitForSync returns once the existing route objects are known. The controller calls it.
func (p *Publisher) WaitForSync(ctx context.Context) error { return p.sources.WaitForSync(ctx) }

// String names the publisher in the controller's log.
func (p *Publisher) String() string { return strings.TrimSpace(p.name + " routes") }
