// Package kinds watches a kind that may be missing, forbidden, or installed later.
//
// A [Watch] starts an informer when the API server serves its kind and stops it when the kind goes.
// Either way it requeues every owner, whatever the controller's predicates. It needs list and watch
// on the kind, and no permissions on CRDs.
//
// It follows one version of a kind, in the namespaces in which the manager caches the owners.
// Installing CRDs, and choosing between versions, are not goals: make one Watch for each version.
package kinds

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// ErrUnknown means that the API server has not said whether a kind is served, as when discovery
// fails. It is no evidence that the kind is missing.
var ErrUnknown = watch.ErrUnknown

// UnavailableError says that the kind in its field Kind is known to be missing or forbidden. Its text says which.
type UnavailableError = watch.UnavailableError

// Options are the optional parts of a [Watch].
type Options struct {
	// Affects returns the namespace whose owners to requeue when an object comes, changes or goes, or ""
	// for all owners. Default none is requeued.
	Affects func(client.Object) (namespace string, affected bool)
	// Transform cuts an object down before it is cached, and may be given its own result again.
	// Default only managed fields are dropped.
	Transform toolscache.TransformFunc
	// AlsoIn are more namespaces to watch, for a manager that is limited to some. Default none.
	AlsoIn []string
	// Unwanted marks a kind that the controller can do without: its absence is not logged, and it is
	// looked for less often.
	Unwanted bool
}

// Watch follows one kind, with a cache of its own. It is a source for one controller.
type Watch struct {
	owners *watch.Owners
	kind   *watch.Kind
}

// NewWatch returns a watch on the kind of object, for the controller whose primary kind is that of
// owner. Both are empty objects, and object may be unstructured.
func NewWatch(mgr manager.Manager, owner, object client.Object, options Options) (*Watch, error) {
	owners, err := watch.NewOwners(mgr, owner)
	if err != nil {
		return nil, err
	}
	owners.RequeueAll = true
	kind, err := owners.Watch(object, watch.Options{Affects: options.Affects, Transform: options.Transform, AlsoIn: options.AlsoIn, Unwanted: options.Unwanted})
	return &Watch{owners, kind}, err
}

// Reader returns the kind's cache, which takes no field selector. The error is an [*UnavailableError] if the
// kind is known to be missing or forbidden, and otherwise wraps [ErrUnknown]. If only some namespaces are
// forbidden, a read of those gives that error. When the answer changes, every owner is requeued.
func (w *Watch) Reader() (client.Reader, error) {
	if err := w.kind.Err(metav1.NamespaceAll); err != nil {
		return nil, err
	}
	return reader{w.kind}, nil
}

// Start follows the kind in the background until ctx ends. The controller calls it.
func (w *Watch) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	return w.owners.Start(ctx, queue)
}

// WaitForSync returns once the cache is filled or the first attempt to fill it has failed, so that
// a missing kind never holds up the controller, which calls it.
func (w *Watch) WaitForSync(ctx context.Context) error { return w.owners.WaitForSync(ctx) }

type reader struct{ kind *watch.Kind }

func (r reader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	err := r.kind.Get(ctx, key, into)
	if err == nil {
		watch.Fill(into, watch.Clone(into))
	}
	return err
}

func (r reader) List(ctx context.Context, into client.ObjectList, with ...client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(with)
	if options.FieldSelector != nil {
		return errors.New("the cache of a kinds.Watch takes no field selector")
	}
	objects, err := r.kind.List(ctx, options.Namespace)
	var items []runtime.Object
	for _, object := range objects {
		if options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(object.GetLabels())) {
			items = append(items, object.DeepCopyObject())
		}
	}
	return errors.Join(err, meta.SetList(into, items))
}
