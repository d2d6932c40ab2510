// Package expose gives an owner's pods a Service, and that Service a route and, in ambient mode,
// the policies that guard it.
package expose

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Every controller's generated role includes these RBAC permissions.
//
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.istio.io,resources=virtualservices,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes;referencegrants,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.istio.io,resources=gateways,verbs=list;watch
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;gatewayclasses,verbs=list;watch
// +kubebuilder:rbac:groups=security.istio.io,resources=authorizationpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list

const reasonService = "ServiceFailed"

// IsRouting reports whether the settings give anything a route.
func IsRouting(settings routing.Settings) bool { return settings.UseIstio || settings.UseGatewayAPI }

// Exposer keeps the Services and routes of one kind of owner.
type Exposer struct {
	Services  *owned.Set[*corev1.Service]
	kind      children.Kind
	publisher *publish.Publisher
	settings  routing.Settings
	options   Options
}

// Exposed is the result of [Exposer.Expose].
type Exposed struct {
	// Service is nil if there is none.
	Service *corev1.Service
	Route   publish.Outcome
	// BehindWaypoint means that the pods accept requests only through the Service, and not at their own IP.
	BehindWaypoint bool
	// HostChangePending means that the server stays on another host than the settings give it until its next start.
	HostChangePending bool
}

// Workloads are the StatefulSets or Deployments that an [Exposer]'s Services lead to.
type Workloads interface {
	// Template returns nil if the owner has no workload.
	Template(ctx context.Context, owner client.Object) (*corev1.PodTemplateSpec, error)
}

// New returns the exposer for owners of the same kind as the empty object owner.
func New(mgr manager.Manager, owner client.Object, kind children.Kind, workloads Workloads, settings routing.Settings, options Options) (*Exposer, error) {
	services, servicesErr := owned.NewSet(mgr, owner, &corev1.Service{}, owned.Options{
		Recognize: kind.Service, NameLabel: kind.NameLabel,
		ValidName: func(name string) bool { return len(validation.IsDNS1035Label(name)) == 0 },
	})
	takeover := publish.Takeover{NameLabel: kind.NameLabel, Recognize: kind.RouteTo(services, isAmong(services))}
	publisher, publisherErr := publish.New(mgr, owner, settings, publish.WithAmbient(ambientReaders(mgr, services, workloads)), publish.WithTakeover(takeover))
	return &Exposer{Services: services, kind: kind, publisher: publisher, settings: settings, options: options}, errors.Join(options.validate(settings), servicesErr, publisherErr)
}

// Sources requeue an owner when its Service or route changes.
func (e *Exposer) Sources() []source.Source { return []source.Source{e.Services, e.publisher} }

// Expose applies the Service, and then publishes the route with each rule pointed at it, whatever
// name it got.
func (e *Exposer) Expose(ctx context.Context, owner client.Object, service Service, route routing.Route, phase Phase, report *reconciler.Report) Exposed {
	defer e.enforceHost(ctx, owner, report)
	// Creating the Deployment changes the Service's selector, and so its AuthorizationPolicy. If that update failed,
	// the route would be removed again. So a new viewer gets neither before its Deployment.
	if service.lacksWorkload && e.lacksServiceAndRoute(ctx, owner, report) {
		return Exposed{}
	}
	applied, err := e.Services.Apply(ctx, owner, owned.Child[*corev1.Service]{
		Desired: service.build(), Copy: copyService, Recognize: e.kind.ServiceOf(service.workloadSelector),
	})
	report.Fail(reasonService, err)
	if applied.Notice != "" {
		report.Notice(reason.NameTaken, applied.Notice)
	}
	if applied.Object == nil {
		if errors.Is(err, owned.ErrNameTaken) {
			// The old route would lead to someone else's Service.
			report.Fail("RouteNotRemoved", e.publisher.Withdraw(ctx, owner))
		}
		return Exposed{Route: publish.Outcome{State: publish.Pending, Reason: reason.NoService, Message: "The route waits for its Service"}}
	}
	rules := make([]routing.Rule, len(route.Rules))
	for i, rule := range route.Rules {
		rule.Service = applied.Object.Name
		rules[i] = rule
	}
	route.Rules = rules
	existing, err := e.publisher.Existing(ctx, owner)
	if err != nil {
		kept := e.Keep(ctx, owner, report, service.Probes...)
		kept.Route = publish.Outcome{State: publish.Pending, Reason: reason.Retrying, Message: err.Error()}
		report.Route(kept.Route, err)
		return kept
	}
	stored, prefixes := recordOf(existing), len(rules)
	if phase != Stopped && applied.Object.Spec.PublishNotReadyAddresses {
		prefixes = 1 // the other ports work while the pod is unready
	}
	at := e.options.addressOf(owner, stored, phase, prefixes)
	exposed, err := e.withWaypointLabels(ctx, owner, applied.Object, report, func() (publish.Outcome, error) {
		return e.publishAt(ctx, owner, at, stored, route, probesFor(applied.Object, service.Probes))
	})
	report.Route(exposed.Route, err)
	e.reportAddress(owner, at, &exposed, report)
	return exposed
}

// lacksServiceAndRoute is also true if they cannot be read. That failure is reported, and so retried.
func (e *Exposer) lacksServiceAndRoute(ctx context.Context, owner client.Object, report *reconciler.Report) bool {
	services, servicesErr := e.Services.List(ctx, owner)
	routes, routesErr := e.publisher.Existing(ctx, owner)
	report.Fail(reasonService, errors.Join(servicesErr, routesErr))
	return len(services) == 0 && len(routes) == 0
}

// Keep is for an owner that is being deleted, or whose spec is invalid. Its Service and route stay as
// they are, but its policies are still updated: a user who is removed from the namespace must lose
// access here too. The result has no outcome for the route.
func (e *Exposer) Keep(ctx context.Context, owner client.Object, report *reconciler.Report, probes ...ambient.Probe) Exposed {
	defer e.enforceHost(ctx, owner, report)
	services := e.adoptServices(ctx, owner, report)
	if len(services) == 0 {
		return Exposed{}
	}
	kept, err := e.withWaypointLabels(ctx, owner, services[0], report, func() (publish.Outcome, error) {
		return e.publisher.Keep(ctx, owner, []string{services[0].Name}, probesFor(services[0], probes)...)
	})
	if kept.Route.Reason == reason.OwnerDeleted {
		report.Fail("PolicyFailed", err)
	} else {
		report.Route(kept.Route, err)
	}
	kept.Route = publish.Outcome{}
	return kept
}

// isAmong lets the publisher find the restored route that leads to the owner's Service. The reconcile has just
// read or adopted that, so it is in memory.
func isAmong(services *owned.Set[*corev1.Service]) func(owner client.Object, name string) bool {
	return func(owner client.Object, name string) bool {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		own, _ := services.List(ctx, owner) // without evidence, the route is left alone
		return slices.ContainsFunc(own, func(service *corev1.Service) bool { return service.Name == name })
	}
}

// adoptServices returns the owner's Services, and gives those that were restored their owner again.
func (e *Exposer) adoptServices(ctx context.Context, owner client.Object, report *reconciler.Report) []*corev1.Service {
	services, err := e.Services.List(ctx, owner)
	report.Fail(reasonService, err)
	for i, service := range services {
		if !metav1.IsControlledBy(service, owner) {
			adopted, err := e.Services.Update(ctx, owner, service, func(*corev1.Service) bool { return false })
			if report.Fail(reasonService, err); adopted.Object != nil {
				services[i] = adopted.Object
			}
		}
	}
	return services
}

func probesFor(service *corev1.Service, probes []ambient.Probe) []ambient.Probe {
	probes = slices.Clone(probes)
	for i := range probes {
		probes[i].Service = service.Name
	}
	return probes
}

// Withdraw removes the owner's route, and then its Service.
func (e *Exposer) Withdraw(ctx context.Context, owner client.Object, report *reconciler.Report) {
	e.adoptServices(ctx, owner, report) // by which restored policies are found
	report.Fail("RouteNotRemoved", e.publisher.Withdraw(ctx, owner))
	report.Fail(reasonService, e.Services.Prune(ctx, owner))
	// A waypoint's policy goes only after its Service.
	report.Fail("RouteNotRemoved", e.publisher.Withdraw(ctx, owner))
}
