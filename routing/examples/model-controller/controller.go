package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/authorino"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

const exposeLabel = "routing.kubeflow.org/expose"

type controller struct {
	client    client.Client
	uncached  client.Reader
	events    record.EventRecorder
	publisher *authorino.Publisher
	settings  settings
}

func addController(mgr ctrl.Manager, settings settings) error {
	publisher, err := authorino.NewPublisher(mgr, &corev1.Service{}, settings.routing, settings.authorino)
	if err != nil {
		return err
	}
	// Authorization depends on the pods. A Service's slices change with those, and carry its labels.
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.Service{}).Owns(&discoveryv1.EndpointSlice{}, builder.OnlyMetadata).WatchesRawSource(publisher).
		Complete(&controller{mgr.GetClient(), mgr.GetAPIReader(), mgr.GetEventRecorderFor("model-controller"), publisher, settings})
}

func (c *controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	service := &corev1.Service{}
	err := c.client.Get(ctx, request.NamespacedName, service)
	if apierrors.IsNotFound(err) {
		// A Service that loses its label leaves the cache, and still has its route.
		err = c.uncached.Get(ctx, request.NamespacedName, service)
	}
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if service.Labels[exposeLabel] != "true" {
		return ctrl.Result{}, c.withdraw(ctx, service)
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		// Whoever may get the alias would be let in to the Service that it names, in any namespace.
		refusal := publish.Outcome{State: publish.Refused, Reason: reason.UnsupportedService, Message: "An ExternalName Service cannot be exposed"}
		return ctrl.Result{}, errors.Join(c.publisher.Withdraw(ctx, service), c.report(ctx, service, refusal))
	}

	route := routing.Route{Name: "model-" + service.Name, Hosts: []string{c.settings.host(service.Namespace, service.Name)}}
	if len(service.Spec.Ports) > 0 {
		route.Rules = []routing.Rule{{Prefix: "/", Service: service.Name, Port: service.Spec.Ports[0].Port}}
	}
	outcome, err := c.publisher.Publish(ctx, service, route)
	return ctrl.Result{}, errors.Join(err, c.label(ctx, service, outcome.ServiceLabels), c.report(ctx, service, outcome))
}

func (c *controller) withdraw(ctx context.Context, service *corev1.Service) error {
	if err := c.publisher.Withdraw(ctx, service); err != nil {
		return err
	}
	if err := c.label(ctx, service, ambient.ServiceLabels{service.Name: nil}); err != nil {
		return err
	}
	// The waypoint's policy goes only after the labels.
	err := c.publisher.Withdraw(ctx, service)
	// A patch that removes the last condition removes the whole list.
	unchanged := client.StrategicMergeFrom(service.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if meta.RemoveStatusCondition(&service.Status.Conditions, "RouteReady") {
		err = errors.Join(err, c.client.Status().Patch(ctx, service, unchanged))
	}
	return err
}

func (c *controller) label(ctx context.Context, service *corev1.Service, labels ambient.ServiceLabels) error {
	// Without the lock, removing the last annotation would also remove any that was set meanwhile.
	unchanged := client.MergeFromWithOptions(service.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if labels.CopyTo(service) {
		return c.client.Patch(ctx, service, unchanged)
	}
	return nil
}

func (c *controller) report(ctx context.Context, service *corev1.Service, outcome publish.Outcome) error {
	before := service.DeepCopy()
	if !meta.SetStatusCondition(&service.Status.Conditions, outcome.Condition(service)) {
		return nil
	}
	if outcome.State == publish.Refused {
		c.events.Event(service, corev1.EventTypeWarning, outcome.Reason, outcome.Message)
	}
	// A strategic patch leaves the conditions of other writers, such as Istio, alone.
	return client.IgnoreNotFound(c.client.Status().Patch(ctx, service, client.StrategicMergeFrom(before)))
}
