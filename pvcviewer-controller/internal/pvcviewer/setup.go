// Package pvcviewer admits and reconciles PVCViewers.
package pvcviewer

import (
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Component is the source of the controller's events.
const Component = "pvcviewer-controller"

// Adopting a child without an owner needs the delete permission, if the API server runs the admission
// plugin OwnerReferencesPermissionEnforcement.
//
// +kubebuilder:rbac:groups=kubeflow.org,resources=pvcviewers,verbs=get;list;watch
// +kubebuilder:rbac:groups=kubeflow.org,resources=pvcviewers/status,verbs=patch
// +kubebuilder:rbac:groups=kubeflow.org,resources=pvcviewers/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=events,verbs=get;list;watch;create;patch

// Setup adds the controller to the manager.
func (o *Options) Setup(mgr manager.Manager, settings routing.Settings) error {
	owner := &v1alpha1.PVCViewer{}
	writer := events.NewWriter(mgr, Component)
	deployments, deploymentsErr := apply.NewDeployments(mgr, owner, childrenOfViewers, nameLabel)
	exposer, exposerErr := expose.New(mgr, owner, childrenOfViewers, deployments, settings)
	if err := errors.Join(deploymentsErr, exposerErr); err != nil {
		return err
	}
	c := &controller{client: mgr.GetClient(), options: *o, deployments: deployments, exposer: exposer, defaultProbe: host.AddsDefaultProbe(mgr)}
	return reconciler.Add(mgr, reconciler.Loop[*v1alpha1.PVCViewer]{
		Empty: owner, Events: writer, Sources: slices.Concat(exposer.Sources(), deployments.Sources()), Step: c.reconcile, TakeBack: c.takeBack,
	})
}
