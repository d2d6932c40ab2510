package main

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// +kubebuilder:rbac:groups=serving.example.com,resources=models,verbs=get;list;watch
// +kubebuilder:rbac:groups=serving.example.com,resources=models/status;models/finalizers,verbs=update
// +kubebuilder:rbac:groups=networking.istio.io,resources=virtualservices,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes;referencegrants,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.istio.io,resources=gateways,verbs=list;watch
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;gatewayclasses,verbs=list;watch

type controller struct {
	client    client.Client
	publisher publish.Interface
	settings  routing.Settings
	domain    string
}

func addController(mgr ctrl.Manager, settings routing.Settings, domain string) error {
	if settings.Waypoint != "" {
		return errors.New("AMBIENT_WAYPOINT is set, but this controller does not label Services for a waypoint")
	}
	addModelToScheme(mgr.GetScheme())
	if err := routing.AddToScheme(mgr.GetScheme()); err != nil {
		return err
	}
	publisher, err := publish.New(mgr, &Model{}, settings)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).For(&Model{}).WatchesRawSource(publisher).
		Complete(reconcile.AsReconciler(mgr.GetClient(), &controller{mgr.GetClient(), publisher, settings, domain}))
}

func (c *controller) Reconcile(ctx context.Context, model *Model) (ctrl.Result, error) {
	before := model.Status.DeepCopy()
	err := c.publish(ctx, model)
	if !equality.Semantic.DeepEqual(before, &model.Status) {
		err = errors.Join(err, c.client.Status().Update(ctx, model))
	}
	return ctrl.Result{}, err
}

// publish puts the outcome in the model's status.
func (c *controller) publish(ctx context.Context, model *Model) error {
	routes := routesFor(model, c.domain)
	outcome, err := c.publisher.PublishAll(ctx, model, routes)
	meta.SetStatusCondition(&model.Status.Conditions, outcome.Condition(model))
	if model.Status.URL = ""; outcome.State == publish.Ready {
		model.Status.URL = routes[0].URL(c.settings)
	}
	return err
}
