package authorino_test

import (
	"context"
	"log"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/authorino"
)

type serviceReconciler struct{ publisher *authorino.Publisher }

func (r serviceReconciler) Reconcile(ctx context.Context, service *corev1.Service) (ctrl.Result, error) {
	if service.Labels["example.com/expose"] != "true" {
		return ctrl.Result{}, r.publisher.Withdraw(ctx, service)
	}
	outcome, err := r.publisher.Publish(ctx, service, routing.Route{
		Name:  service.Name,
		Hosts: []string{service.Name + "." + service.Namespace + ".models.example.com"},
		Rules: []routing.Rule{{Prefix: "/", Service: service.Name, Port: 80}},
	})
	ctrl.LoggerFrom(ctx).Info(outcome.Message, "state", outcome.State)
	return ctrl.Result{}, err
}

// This controller gives each labelled Service a host of its own, which admits only the callers who
// have the RBAC permission to get that Service.
func Example() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := routing.AddToScheme(mgr.GetScheme()); err != nil {
		log.Fatal(err)
	}
	settings := authorino.DefaultSettings()
	settings.Require = authorino.Always
	publisher, err := authorino.NewPublisher(mgr, &corev1.Service{}, routing.DefaultSettings(), settings)
	if err != nil {
		log.Fatal(err)
	}
	err = ctrl.NewControllerManagedBy(mgr).For(&corev1.Service{}).WatchesRawSource(publisher).
		Complete(reconcile.AsReconciler(mgr.GetClient(), serviceReconciler{publisher}))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(mgr.Start(ctrl.SetupSignalHandler()))
}
