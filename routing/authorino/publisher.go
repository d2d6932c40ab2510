package authorino

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Publisher publishes the routes for each owner of one kind. It is a source for that owner's controller.
type Publisher struct {
	routes    *publish.Publisher
	cluster   *cluster
	mesh      *mesh
	audiences serverAudiences
	resource  schema.GroupResource
	routing   routing.Settings
	settings  Settings
	log       logr.Logger
	// logged is the last line about the cluster's state.
	logged atomic.Value
}

var _ publish.Interface = (*Publisher)(nil)

// NewPublisher returns a publisher for owners of the same kind as the empty object owner. The
// routing settings and the options are as for [publish.New].
func NewPublisher(mgr manager.Manager, owner client.Object, routingSettings routing.Settings, settings Settings, options ...publish.Option) (*Publisher, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	if len(settings.Providers) == 0 {
		settings.Providers = DefaultSettings().Providers
	}
	p := &Publisher{routing: routingSettings, settings: settings, log: mgr.GetLogger()}
	var err error
	if p.routes, err = publish.New(mgr, owner, routingSettings, options...); err != nil {
		return nil, err
	}
	if p.cluster, err = watchCluster(mgr, owner, settings, p.routes.Name()); err != nil {
		return nil, err
	}
	if settings.Require != Never {
		if p.mesh, err = watchMesh(p.cluster.Owners, routingSettings, settings.Providers); err != nil {
			return nil, err
		}
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	p.audiences.server, p.audiences.clusterDomain = server.RESTClient(), routingSettings.ClusterDomain
	if p.resource, err = resourceOf(mgr, owner); err != nil {
		return nil, fmt.Errorf("look up the owner's resource: %w", err)
	}
	return p, nil
}

func resourceOf(mgr manager.Manager, owner client.Object) (schema.GroupResource, error) {
	kind, err := apiutil.GVKForObject(owner, mgr.GetScheme())
	if err != nil {
		return schema.GroupResource{}, err
	}
	mapping, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return schema.GroupResource{}, err
	}
	return mapping.Resource.GroupResource(), nil
}

// Publish is [publish.Publisher.Publish] behind Authorino. It withdraws the route while Authorino is
// required, and has not taken the route's AuthConfig or is not asked by any proxy. It also withdraws a route that is invalid, or
// has a shared or wildcard host, whether or not Authorino is required. A failed read changes nothing.
// Neither does a transient status, as when Authorino restarts, since Authorino denies a host that it
// does not know.
func (p *Publisher) Publish(ctx context.Context, owner client.Object, route routing.Route, probes ...ambient.Probe) (publish.Outcome, error) {
	return p.PublishAll(ctx, owner, []routing.Route{route}, probes...)
}

// PublishAll is [Publisher.Publish] for all the routes of an owner. One AuthConfig, named after the first
// route, has all their hosts.
func (p *Publisher) PublishAll(ctx context.Context, owner client.Object, routes []routing.Route, probes ...ambient.Probe) (publish.Outcome, error) {
	c := call{p, owner, routes, probes}
	if owner.GetDeletionTimestamp() != nil {
		return c.publish(ctx) // which writes no route, and says so
	}
	if len(routes) == 0 {
		outcome, err := c.publish(ctx)
		if err != nil || outcome.State != publish.Ready {
			return outcome, err
		}
		return outcome, p.cluster.removeAuthConfigs(ctx, owner)
	}
	hosts := sets.New[string]()
	for _, route := range routes {
		own, err := ownHosts(route, p.routing)
		if err = cmp.Or(err, route.Validate(p.routing)); err != nil {
			// The AuthConfig stays, since it may be all that says that the corrected route needs one.
			return publish.Outcome{State: publish.Refused, Reason: reason.InvalidRoute, Message: err.Error()}, p.routes.Withdraw(ctx, owner)
		}
		hosts.Insert(own...)
	}
	// Reading the AuthConfigs first also has the owner requeued when the DataScienceClusters can be read.
	configs, version, configsErr := p.cluster.authConfigsOf(ctx, owner)
	requirement, err := p.cluster.requirement(ctx)
	if err == nil && requirement == Detect && configsErr != nil && !fault.Of(configsErr, "").Lasting {
		err = configsErr // the owner may have an AuthConfig
	}
	var protected bool
	if err == nil && requirement == Detect {
		protected, err = p.wasProtected(ctx, owner, configs)
	}
	if err != nil {
		p.logOnce("Cannot tell whether Authorino is required, so routes are left as they are")
		outcome, retry := failure(err)
		return c.keep(ctx, outcome, retry)
	}
	p.logOnce(describe(requirement == Always, configsErr))
	if requirement == Never || requirement == Detect && !protected {
		outcome, err := c.publish(ctx)
		return outcome, errors.Join(err, p.cluster.removeAuthConfigs(ctx, owner))
	}
	if configsErr != nil {
		outcome, retry := failure(fmt.Errorf("%s requires Authorino, but %w", p.cluster.requiredBy(requirement), configsErr))
		if outcome.State == publish.Refused {
			return outcome, errors.Join(retry, p.routes.Withdraw(ctx, owner))
		}
		return c.keep(ctx, outcome, retry)
	}
	return c.publishWithAuthConfig(ctx, configs, version, sets.List(hosts))
}

// Keep is [publish.Publisher.Keep]. It leaves the AuthConfig as it is, too.
func (p *Publisher) Keep(ctx context.Context, owner client.Object, services []string, probes ...ambient.Probe) (publish.Outcome, error) {
	return p.routes.Keep(ctx, owner, services, probes...)
}

// call is one call of PublishAll.
type call struct {
	*Publisher
	owner  client.Object
	wanted []routing.Route
	probes []ambient.Probe
}

func (c call) publish(ctx context.Context) (publish.Outcome, error) {
	return c.routes.PublishAll(ctx, c.owner, c.wanted, c.probes...)
}

// keep leaves the routes alone, while a waypoint's policies go on following the namespace's grants.
func (c call) keep(ctx context.Context, outcome publish.Outcome, retry error) (publish.Outcome, error) {
	var services []string
	for _, route := range c.wanted {
		for _, backend := range route.Backends() {
			services = append(services, backend.Name)
		}
	}
	kept, err := c.routes.Keep(ctx, c.owner, services, c.probes...)
	outcome.ServiceLabels = kept.ServiceLabels
	return outcome, errors.Join(retry, err)
}

func (c call) publishWithAuthConfig(ctx context.Context, configs *authConfigs, version string, hosts []string) (publish.Outcome, error) {
	c.cluster.remember(c.owner, func(m *memory) { m.protected = c.owner.GetUID() })
	existing, err := configs.List(ctx)
	if err != nil {
		outcome, retry := failure(err)
		return c.keep(ctx, outcome, retry)
	}
	if len(existing) > 0 {
		hosts = withReceipt(hosts, existing[0], c.settings.Labels)
	}
	// The route is removed before its AuthConfig is created or gets other hosts. So if a route and an
	// AuthConfig with its hosts both exist, the route was published while that was ready, even if the
	// controller has restarted since.
	if len(existing) == 0 || !hasHosts(existing[0], hosts) && readiness(existing[0], hosts).State != publish.Ready {
		if err := c.routes.Withdraw(ctx, c.owner); err != nil {
			return failure(err)
		}
	}
	settings := c.settings
	if len(settings.Audiences) == 0 {
		if settings.Audiences, err = c.audiences.get(ctx); err != nil {
			outcome, retry := failure(err)
			return c.keep(ctx, outcome, retry)
		}
	}
	desired := buildAuthConfig(version, c.wanted[0].Name, hosts, accessSubject{c.resource, client.ObjectKeyFromObject(c.owner)}, settings)
	desired.SetNamespace(c.wanted[0].Namespace) // which counts only for a cluster-scoped owner
	applied, err := configs.Apply(ctx, childset.Child[*unstructured.Unstructured]{Desired: desired, Copy: copyAuthConfig})
	if err != nil {
		outcome, retry := failure(err)
		return outcome, errors.Join(retry, c.routes.Withdraw(ctx, c.owner))
	}
	claimErr := c.claimHosts(ctx, configs, version, applied.Object)
	outcome, err := c.publishIfEnforced(ctx, applied.Object, hosts)
	if applied.Notice != "" {
		outcome.Notices = append(outcome.Notices, applied.Notice)
	}
	return outcome, errors.Join(claimErr, err)
}

// publishIfEnforced needs evidence that Authorino has taken the AuthConfig, and that a proxy asks it.
func (c call) publishIfEnforced(ctx context.Context, config *unstructured.Unstructured, hosts []string) (publish.Outcome, error) {
	taken := readiness(config, hosts)
	if taken.State == publish.Refused || !hasConditions(config) {
		return taken, c.routes.Withdraw(ctx, c.owner)
	}
	asks, doubts, err := c.mesh.asksAuthorino(ctx, c.owner, c.wanted)
	switch {
	case err != nil:
		outcome, retry := failure(err)
		return c.keep(ctx, outcome, retry)
	case asks == no:
		return publish.Outcome{State: publish.Refused, Reason: reason.AuthorinoNotAsked, Message: "Anyone would get in, since no CUSTOM " +
			"AuthorizationPolicy makes the gateway, the waypoint or every pod's sidecar ask Authorino"}, c.routes.Withdraw(ctx, c.owner)
	case taken.State != publish.Ready:
		return c.keep(ctx, taken, nil)
	case asks == unknown && !c.settings.AssumeEnforced:
		return c.keep(ctx, publish.Outcome{State: publish.Pending, Reason: reason.EnforcementUnknown, Message: "Cannot tell whether a proxy asks Authorino: " +
			doubts + ". If one does, set AUTHORINO_ASSUME_ENFORCED. Until then, no route is created or changed"}, nil)
	}
	c.wanted = slices.Clone(c.wanted)
	for i := range c.wanted {
		c.wanted[i].Annotations = labels.Merge(c.wanted[i].Annotations, labels.Set{protectedAnnotation: "true"})
	}
	return c.publish(ctx)
}

// Withdraw removes the owner's route, and then its AuthConfig.
func (p *Publisher) Withdraw(ctx context.Context, owner client.Object) error {
	if err := p.routes.Withdraw(ctx, owner); err != nil {
		return err
	}
	return p.cluster.removeAuthConfigs(ctx, owner)
}

func describe(required bool, authConfigs error) string {
	switch {
	case !required && fault.NotServed(authConfigs):
		return "Authorino is not installed and not required, so routes are published without it"
	case !required:
		return "Authorino is not required, so new routes are published without it"
	case authConfigs != nil:
		return "Authorino is required and out of reach, so routes are withheld"
	}
	return "Authorino is required, so each route waits for its AuthConfig"
}

func (p *Publisher) logOnce(line string) {
	if p.logged.Swap(line) != line {
		p.log.Info(line)
	}
}

// Start watches routes, AuthConfigs and DataScienceClusters until ctx ends. The controller calls it.
func (p *Publisher) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	return errors.Join(p.routes.Start(ctx, queue), p.cluster.Start(ctx, queue))
}

// WaitForSync returns once their caches have synced, or their kinds are found missing or forbidden. The
// controller calls it.
func (p *Publisher) WaitForSync(ctx context.Context) error {
	return errors.Join(p.routes.WaitForSync(ctx), p.cluster.WaitForSync(ctx))
}
