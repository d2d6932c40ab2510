// Package publish reconciles an owner's routes in a cluster, on whichever back ends are enabled.
//
// Make one [Publisher] for a controller, pass it to the builder's WatchesRawSource, and call
// [Publisher.Publish] in each reconcile. The objects are deleted with their owner. A test without a
// manager can use [NewWithClient], and one without a client the package publish/fake.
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
	"context"
	"errors"
	"fmt"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Interface is what a reconciler needs of a [Publisher], so that a test can give it a fake.
type Interface interface {
	Publish(ctx context.Context, owner client.Object, route routing.Route, probes ...ambient.Probe) (Outcome, error)
	PublishAll(ctx context.Context, owner client.Object, routes []routing.Route, probes ...ambient.Probe) (Outcome, error)
	Keep(ctx context.Context, owner client.Object, services []string, probes ...ambient.Probe) (Outcome, error)
	Withdraw(ctx context.Context, owner client.Object) error
}

// Publisher publishes the routes of each owner of one kind. It requeues only the owners that it has been
// given, so the controller's predicates hold.
type Publisher struct {
	options
	settings routing.Settings
	owners   *watch.Owners
	gateways *gatewayReader
	guard    *guard.Guard
	grants   *childset.Set[*referenceGrant]
	kinds    []routeKind
}

var _ Interface = (*Publisher)(nil)

// New returns a publisher for owners of the same kind as the empty object owner. The manager's
// scheme needs that kind and [routing.AddToScheme].
func New(mgr manager.Manager, owner client.Object, settings routing.Settings, with ...Option) (*Publisher, error) {
	owners, err := watch.NewOwners(mgr, owner)
	if err != nil {
		return nil, err
	}
	return newPublisher(owners, settings, with)
}

// NewWithClient is [New] for a test that calls Reconcile itself, with a real or a fake client. The publisher
// needs no start. It lists across all namespaces in each call, requeues nothing, and does not clean up after
// a deleted owner.
func NewWithClient(c client.Client, owner client.Object, settings routing.Settings, with ...Option) (*Publisher, error) {
	owners, err := watch.WithoutManager(c, owner)
	if err != nil {
		return nil, err
	}
	return newPublisher(owners, settings, with)
}

func newPublisher(owners *watch.Owners, settings routing.Settings, with []Option) (*Publisher, error) {
	p := &Publisher{settings: settings, owners: owners}
	for _, option := range with {
		option(&p.options)
	}
	if err := errors.Join(settings.Validate(), p.validate()); err != nil {
		return nil, err
	}
	var guardErr, gatewaysErr error
	p.guard, guardErr = guard.New(owners, p.name, settings, guard.Options(p.ambient))
	p.gateways, gatewaysErr = newGatewayReader(owners, settings)
	err := errors.Join(guardErr, gatewaysErr, p.watchGrants(),
		p.watchRoutes(&istiov1.VirtualService{}, routeKind{kind: virtualServiceKind, on: settings.UseIstio, build: (*call).buildVirtualService}),
		p.watchRoutes(&gatewayv1.HTTPRoute{}, routeKind{kind: httpRouteKind, on: settings.UseGatewayAPI, build: (*call).buildHTTPRoute, central: settings.HTTPRouteNamespace}),
	)
	if err != nil {
		return nil, fmt.Errorf("set up routing (is routing.AddToScheme called?): %w", err)
	}
	return p, nil
}

// Publish creates or repairs the owner's route objects. The object of a back end that is off stays
// until every back end that is on has accepted the route, and so does one in a namespace that the route
// has left. A VirtualService also waits until the HTTPRoute is served on the same hosts and ports, and is
// kept up to date meanwhile. The objects of an earlier route stay when the new one is invalid, and so do
// any whose takeover would remove a restriction.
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
	c, err := p.begin(owner, routes)
	if err != nil {
		return invalidCall(err)
	}
	if len(routes) == 0 {
		if err := c.withdraw(ctx); err != nil {
			return failure(err)
		}
		return Outcome{State: Ready, Reason: reason.NoRoutes, Message: "There is no route to publish"}, nil
	}
	services, unprotected := servicesToProtect(owner, routes)
	if p.settings.Waypoint != "" && unprotected != nil {
		err := c.withdraw(ctx)
		c.countAll(Refused)
		return Outcome{State: Refused, Reason: reason.UnsupportedService, Message: unprotected.Error()}, err
	}
	return c.reconcile(ctx, services, probes)
}

// Keep is for an owner whose routes must stay as they are, such as one whose spec has become invalid. It
// still updates who may reach their Services, and removes the routes if authorization can no longer be
// enforced. Otherwise the outcome is Ready, which says nothing about the routes themselves.
func (p *Publisher) Keep(ctx context.Context, owner client.Object, services []string, probes ...ambient.Probe) (Outcome, error) {
	c, err := p.begin(owner, nil)
	if err != nil {
		return invalidCall(err)
	}
	return c.reconcile(ctx, services, probes)
}

// Withdraw removes the owner's routes from every back end at once, and then its policies. As long as a
// Service has its waypoint labels, it leaves a policy there that admits nobody.
func (p *Publisher) Withdraw(ctx context.Context, owner client.Object) error {
	c, err := p.begin(owner, nil)
	if err != nil {
		return err
	}
	return c.withdraw(ctx)
}

// Sweep deletes what deleted owners have left in other namespaces. A running manager does that by itself,
// so it is only for a program that starts the publisher and not the manager, such as a dry run.
func (p *Publisher) Sweep(ctx context.Context) error {
	err := p.grants.Sweep(ctx)
	for _, kind := range p.kinds {
		err = errors.Join(err, kind.set.Sweep(ctx))
	}
	return err
}

// Name is the one that [WithName] gave.
func (p *Publisher) Name() string { return p.name }

// Start watches the route objects until ctx ends. The controller calls it.
func (p *Publisher) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	if p.owners.Manager != nil {
		meters.Routes.Report(ctx, p.countRoutes)
	}
	return p.owners.Start(ctx, queue)
}

// WaitForSync returns once the existing route objects are known. The controller calls it.
func (p *Publisher) WaitForSync(ctx context.Context) error { return p.owners.WaitForSync(ctx) }
