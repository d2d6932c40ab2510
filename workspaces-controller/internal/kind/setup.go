// Package kind keeps the status and the finalizer of WorkspaceKinds.
package kind

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// +kubebuilder:rbac:groups=kubeflow.org,resources=workspacekinds,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=kubeflow.org,resources=workspacekinds/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=list;watch

const kindIndex = "spec.kind"

// Cache limits the cached ConfigMaps to those that are labelled as a source of icons and logos.
func Cache() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{&corev1.ConfigMap{}: {Label: labels.SelectorFromSet(labels.Set{v1beta1.ImageSourceLabel: "true"})}}
}

// Setup adds the reconciler to the manager.
func Setup(mgr manager.Manager, writer *events.Writer) error {
	cached := mgr.GetCache()
	if err := cached.IndexField(context.Background(), &v1beta1.Workspace{}, kindIndex, kindNamedBy); err != nil {
		return fmt.Errorf("index Workspaces by kind (is the CRD installed?): %w", err)
	}
	named := func(_ context.Context, workspace client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: kindNamedBy(workspace)[0]}}}
	}
	c := controller{client: mgr.GetClient()}
	return reconciler.Add(mgr, reconciler.Loop[*v1beta1.WorkspaceKind]{
		Empty:  &v1beta1.WorkspaceKind{},
		Events: writer,
		Sources: []source.Source{
			source.Kind[client.Object](cached, &v1beta1.Workspace{}, handler.EnqueueRequestsFromMapFunc(named), SpecChanged()),
			source.Kind[client.Object](cached, &corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(c.allKinds)),
			// Replacing a kind with kubectl drops the finalizer, and may change nothing else.
			source.Kind[client.Object](cached, &v1beta1.WorkspaceKind{}, &handler.EnqueueRequestForObject{}, predicate.Funcs{
				UpdateFunc: func(e event.UpdateEvent) bool {
					return len(e.ObjectNew.GetFinalizers()) < len(e.ObjectOld.GetFinalizers())
				},
			}),
		},
		Step: c.reconcile,
	})
}

// SpecChanged drops updates that leave the spec alone. After a broken watch, an object that was
// deleted and made again also arrives as an update.
func SpecChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
	}}
}

// Workspaces returns the cached Workspaces that name the kind. They must not be changed.
func Workspaces(ctx context.Context, cached client.Reader, kind string) ([]v1beta1.Workspace, error) {
	var list v1beta1.WorkspaceList
	if err := cached.List(ctx, &list, client.MatchingFields{kindIndex: kind}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list the Workspaces of kind %s: %w", kind, err)
	}
	return list.Items, nil
}

func kindNamedBy(workspace client.Object) []string {
	return []string{string(workspace.(*v1beta1.Workspace).Spec.Kind)} //nolint:forcetypeassert // only Workspaces are passed
}

func (c controller) allKinds(ctx context.Context, _ client.Object) []reconcile.Request {
	var kinds v1beta1.WorkspaceKindList
	if err := c.client.List(ctx, &kinds, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot requeue the WorkspaceKinds")
	}
	requests := make([]reconcile.Request, len(kinds.Items))
	for i := range kinds.Items {
		requests[i].Name = kinds.Items[i].Name
	}
	return requests
}
