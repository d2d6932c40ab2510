// Command create-or-update gives each Service with the label example.com/expose=true a VirtualService
// and an HTTPRoute. It writes them with controller-runtime's CreateOrUpdate, and uses no publisher.
package main

import (
	"context"
	"errors"
	"log"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

type reconciler struct {
	client   client.Client
	settings routing.Settings
}

// Reconcile never deletes a route. Kubernetes does that when the Service is deleted.
func (r reconciler) Reconcile(ctx context.Context, app *corev1.Service) (ctrl.Result, error) {
	if app.Labels["example.com/expose"] != "true" || len(app.Spec.Ports) == 0 {
		return ctrl.Result{}, nil
	}
	_, istioErr := applyVirtualService(ctx, r.client, app, r.settings)
	_, gatewayErr := applyHTTPRoute(ctx, r.client, app, r.settings)
	return ctrl.Result{}, errors.Join(istioErr, gatewayErr)
}

// setUp needs the CRDs of both kinds, or Owns stops the manager.
func setUp(mgr ctrl.Manager) error {
	if err := routing.AddToScheme(mgr.GetScheme()); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.Service{}).Owns(&istiov1.VirtualService{}).Owns(&gatewayv1.HTTPRoute{}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), reconciler{mgr.GetClient(), routing.DefaultSettings()}))
}

func main() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err == nil {
		err = setUp(mgr)
	}
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}
