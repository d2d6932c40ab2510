package publish_test

import (
	"context"
	"errors"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

type serviceReconciler struct {
	manager   ctrl.Manager
	publisher *publish.Publisher
}

func (r serviceReconciler) Reconcile(ctx context.Context, service *corev1.Service) (ctrl.Result, error) {
	if service.Labels["example.com/expose"] != "true" {
		return ctrl.Result{}, r.publisher.Withdraw(ctx, service)
	}
	outcome, err := r.publisher.Publish(ctx, service, routing.Route{Name: service.Name, Rules: []routing.Rule{
		{Prefix: "/apps/" + service.Namespace + "/" + service.Name, Service: service.Name, Port: 80, Rewrite: "/"},
	}})
	if meta.SetStatusCondition(&service.Status.Conditions, outcome.Condition(service)) {
		err = errors.Join(err, r.manager.GetClient().Status().Update(ctx, service))
	}
	return ctrl.Result{}, err
}

// This controller gives each labelled Service a path behind the gateway.
func Example() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := routing.AddToScheme(mgr.GetScheme()); err != nil {
		log.Fatal(err)
	}
	publisher, err := publish.New(mgr, &corev1.Service{}, routing.DefaultSettings())
	if err != nil {
		log.Fatal(err)
	}
	err = ctrl.NewControllerManagedBy(mgr).For(&corev1.Service{}).WatchesRawSource(publisher).
		Complete(reconcile.AsReconciler(mgr.GetClient(), serviceReconciler{mgr, publisher}))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(mgr.Start(ctrl.SetupSignalHandler()))
}
