package owned

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ClaimedOwner returns the owner that an object's controller reference or marks name, with the kind
// as [OwnerKindLabel] spells it, or "" for none. It is for tools: tenants can write marks, so it
// proves nothing.
func ClaimedOwner(object metav1.Object) (kind string, owner client.ObjectKey) {
	if ref := metav1.GetControllerOfNoCopy(object); ref != nil {
		kind = schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String()
		return strings.ToLower(kind), client.ObjectKey{Namespace: object.GetNamespace(), Name: ref.Name}
	}
	name, _, _ := strings.Cut(object.GetAnnotations()[ChildAnnotation], "/")
	if name == "" {
		return "", client.ObjectKey{}
	}
	return object.GetLabels()[OwnerKindLabel], client.ObjectKey{Namespace: cmp.Or(object.GetLabels()[ownerNamespaceLabel], object.GetNamespace()), Name: name}
}
