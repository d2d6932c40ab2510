// Package tensorboard reconciles Tensorboards.
package tensorboard

import (
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

// Component is the source of the controller's events.
const Component = "tensorboard-controller"

// Adopting a child without an owner needs the delete permission, if the API server runs the admission
// plugin OwnerReferencesPermissionEnforcement.
//
// +kubebuilder:rbac:groups=tensorboard.kubeflow.org,resources=tensorboards,verbs=get;list;watch
// +kubebuilder:rbac:groups=tensorboard.kubeflow.org,resources=tensorboards/status,verbs=patch
// +kubebuilder:rbac:groups=tensorboard.kubeflow.org,resources=tensorboards/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=events,verbs=get;list;watch;create;patch

// Setup adds the controller to the manager.
func (o *Options) Setup(mgr manager.Manager, settings routing.Settings) error {
	owner := &v1alpha1.Tensorboard{}
	writer := events.NewWriter(mgr, Component)
	deployments, deploymentsErr := apply.NewDeployments(mgr, owner, childrenOfTensorboards, NameLabel)
	exposer, exposerErr := expose.New(mgr, owner, childrenOfTensorboards, deployments, settings)
	if err := errors.Join(o.validate(), deploymentsErr, exposerErr); err != nil {
		return err
	}
	c := &controller{client: mgr.GetClient(), server: mgr.GetAPIReader(), options: *o, deployments: deployments, exposer: exposer}
	return reconciler.Add(mgr, reconciler.Loop[*v1alpha1.Tensorboard]{
		Empty: owner, Events: writer, Sources: slices.Concat(exposer.Sources(), deployments.Sources()), Step: c.reconcile, TakeBack: c.takeBack,
	})
}
