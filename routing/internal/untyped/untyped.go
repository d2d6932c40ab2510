// Package untyped helps with objects that are kept as unstructured data.
package untyped

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Empty returns an object that has only a kind.
func Empty(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// EmptyList returns a list for objects of a kind.
func EmptyList(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// Copy gives target the spec of desired, unless the two are the same after canonical, and merges
// their metadata. It reports whether target changed.
func Copy(desired, target *unstructured.Unstructured, canonical func(spec any) any) bool {
	differs := !equality.Semantic.DeepEqual(canonical(desired.Object["spec"]), canonical(target.Object["spec"]))
	if differs {
		target.Object["spec"] = runtime.DeepCopyJSONValue(desired.Object["spec"])
	}
	return routing.CopyMetadata(desired, target) || differs
}

// Field returns the value at a path of keys, or the zero value if there is none of that type. It
// shares memory with its input.
func Field[T any](data any, path ...string) T {
	for _, key := range path {
		object, _ := data.(map[string]any)
		data = object[key]
	}
	value, _ := data.(T)
	return value
}

// List converts strings to the form that unstructured data has.
func List(items ...string) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}
