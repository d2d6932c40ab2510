// Package lists reads lists of a kind that is known only by an empty object.
package lists

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Read returns the objects of the same kind and Go type as empty. A list of another type would start
// a second informer.
func Read[T client.Object](ctx context.Context, reader client.Reader, scheme *runtime.Scheme, empty T, options ...client.ListOption) ([]T, error) {
	kind, err := apiutil.GVKForObject(empty, scheme)
	if err != nil {
		return nil, err
	}
	kind.Kind += "List"
	var list runtime.Object
	switch client.Object(empty).(type) {
	case *unstructured.Unstructured:
		list = &unstructured.UnstructuredList{}
	case *metav1.PartialObjectMetadata:
		list = &metav1.PartialObjectMetadataList{}
	default:
		if list, err = scheme.New(kind); err != nil {
			return nil, err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	if err := reader.List(ctx, list.(client.ObjectList), options...); err != nil { //nolint:forcetypeassert // as its kind says
		return nil, fmt.Errorf("read the %s: %w", kind.Kind, err)
	}
	var items []T
	err = meta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, item.(T)) //nolint:forcetypeassert // an item of that list
		return nil
	})
	return items, err
}
