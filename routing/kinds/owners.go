package kinds

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func (w *Watch) affectedOwners() handler.EventHandler {
	requeue := func(ctx context.Context, q queue, objects ...client.Object) {
		namespaces := sets.New[string]()
		for _, object := range objects {
			if namespace, affected := w.options.Affects(object); affected {
				namespaces.Insert(namespace)
			}
		}
		for namespace := range namespaces {
			w.requeueOwners(ctx, q, namespace)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			// Every owner is reconciled anyway once the cache is filled.
			if !e.IsInInitialList {
				requeue(ctx, q, e.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { requeue(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { requeue(ctx, q, e.Object) },
	}
}

func (w *Watch) requeueOwners(ctx context.Context, q queue, namespace string) {
	owners, err := listFor(w.owner, w.manager.GetScheme())
	if err == nil {
		// A controller starts its sources together, so the owners' informer may not exist yet.
		_, err = w.manager.GetCache().GetInformer(ctx, w.owner)
	}
	if err == nil {
		err = w.manager.GetCache().List(ctx, owners, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	}
	if err == nil {
		err = meta.EachListItem(owners, func(item runtime.Object) error {
			if owner, ok := item.(client.Object); ok {
				q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(owner)})
			}
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		w.log.Error(err, "Cannot requeue the owners")
	}
}

// listFor keeps the object's representation, since a list of another would start a second informer.
func listFor(object client.Object, scheme *runtime.Scheme) (client.ObjectList, error) {
	kind, err := apiutil.GVKForObject(object, scheme)
	if err != nil {
		return nil, err
	}
	kind.Kind += "List"
	var empty runtime.Object
	switch object.(type) {
	case *unstructured.Unstructured:
		empty = &unstructured.UnstructuredList{}
	case *metav1.PartialObjectMetadata:
		empty = &metav1.PartialObjectMetadataList{}
	default:
		if empty, err = scheme.New(kind); err != nil {
			return nil, err
		}
	}
	list, ok := empty.(client.ObjectList)
	if !ok {
		return nil, fmt.Errorf("%T is not a list", empty)
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	return list, nil
}
