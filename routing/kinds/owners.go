package kinds

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func (w *Watch) requeueOwners(ctx context.Context, q queue) {
	owners, err := listFor(w.owner, w.manager.GetScheme())
	if err == nil {
		err = w.manager.GetCache().List(ctx, owners, client.UnsafeDisableDeepCopy)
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
