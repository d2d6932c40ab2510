// Package pvcviewer admits and reconciles PVCViewers.
package pvcviewer

import (
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/viewer"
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
	children, err := viewer.NewChildren(mgr, owner, childrenOfViewers, nameLabel, settings, o.exposure)
	if err != nil {
		return err
	}
	return viewer.Add(mgr, Component, owner, children, &controller{Children: children, options: *o, defaultProbe: host.Of(mgr).DefaultProbe})
}
