// Package tensorboard reconciles Tensorboards.
package tensorboard

import (
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/viewer"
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
	children, err := viewer.NewChildren(mgr, owner, childrenOfTensorboards, NameLabel, settings, o.exposure)
	if err = errors.Join(o.validate(), err); err != nil {
		return err
	}
	return viewer.Add(mgr, Component, owner, children, &controller{Children: children, server: mgr.GetAPIReader(), options: *o})
}
