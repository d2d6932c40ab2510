package owned

import (
	"reflect"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

type packable interface {
	Reset()
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// asPackable takes only Kubernetes' built-in kinds. Another type may have these methods from the
// ObjectMeta that it embeds, and would lose all else.
func asPackable(child client.Object) (packable, bool) {
	whole, ok := child.(packable)
	return whole, ok && strings.HasPrefix(reflect.TypeOf(child).Elem().PkgPath(), "k8s.io/api/")
}

// pack is the cache's transform. An encoded workload takes a third of the memory of a decoded one,
// so the cache gets a shell with only the metadata that events need. A typed cache holds no other
// type, and the encoding travels in selfLink, which no API server sets any more.
func (s *Set[T]) pack(object any) (any, error) {
	child, ok := object.(T)
	if !ok || child.GetSelfLink() != "" {
		return object, nil
	}
	if child.GetManagedFields() != nil {
		child.SetManagedFields(nil)
	}
	whole, ok := asPackable(child)
	if !ok {
		return child, nil
	}
	encoded, err := whole.Marshal()
	shell := clone(s.emptyChild)
	shell.SetNamespace(child.GetNamespace())
	shell.SetName(child.GetName())
	shell.SetUID(child.GetUID())
	shell.SetResourceVersion(child.GetResourceVersion())
	shell.SetOwnerReferences(child.GetOwnerReferences())
	shell.SetSelfLink(string(encoded))
	return shell, err
}

// unpack turns a copy of what the cache holds back into the child.
func unpack(child client.Object) error {
	whole, ok := asPackable(child)
	if !ok {
		return nil
	}
	encoded := child.GetSelfLink()
	whole.Reset()
	return whole.Unmarshal([]byte(encoded))
}
