package owned_test

import (
	"context"
	"log"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

type deploymentReconciler struct{ configMaps *owned.Set[*corev1.ConfigMap] }

func (r deploymentReconciler) Reconcile(ctx context.Context, owner *appsv1.Deployment) (ctrl.Result, error) {
	greeting := owner.Annotations["example.com/greeting"]
	if greeting == "" {
		return ctrl.Result{}, r.configMaps.Prune(ctx, owner)
	}
	_, err := r.configMaps.Apply(ctx, owner, owned.Child[*corev1.ConfigMap]{
		Desired: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: owner.Name}, Data: map[string]string{"greeting": greeting}},
		Copy: func(desired, target *corev1.ConfigMap) bool {
			changed := !maps.Equal(desired.Data, target.Data)
			target.Data = maps.Clone(desired.Data)
			return changed
		},
	})
	return ctrl.Result{}, err
}

// This controller gives each annotated Deployment a ConfigMap. If someone else's has that name, it
// stays as it is, and ours gets a hashed name.
func Example() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	configMaps, err := owned.NewSet(mgr, &appsv1.Deployment{}, &corev1.ConfigMap{}, owned.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = ctrl.NewControllerManagedBy(mgr).For(&appsv1.Deployment{}).WatchesRawSource(configMaps).
		Complete(reconcile.AsReconciler(mgr.GetClient(), deploymentReconciler{configMaps}))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(mgr.Start(ctrl.SetupSignalHandler()))
}
