package owned

import (
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// OwnerKindLabel marks every child with its owner's kind and group, as in "notebook.kubeflow.org".
	OwnerKindLabel = "routing.kubeflow.org/owner-kind"
	// ChildAnnotation marks a child with "<owner's name>/<its own name>", and "/<role>" if its set has
	// one. A copy under another name therefore has no valid mark.
	ChildAnnotation = "routing.kubeflow.org/child"
)

// Recognizer returns the name that the found object would have if it were the owner's child, and
// whether it has that child's shape. Where names are generated, that can be its own name. It must not
// change the object, which is of the set's type.
type Recognizer func(owner, found client.Object) (name string, hasShape bool)

// isChild is the only place that decides whose an object is.
func (s *Set[T]) isChild(owner client.Object, found T) bool {
	label, mark := found.GetLabels()[OwnerKindLabel], found.GetAnnotations()[ChildAnnotation]
	labelled, marked, controlled := label == s.label, mark != "", metav1.IsControlledBy(found, owner)
	adoptable := len(found.GetOwnerReferences()) == 0 && (labelled || label == "") &&
		found.GetDeletionTimestamp() == nil && owner.GetDeletionTimestamp() == nil
	switch {
	case found.GetNamespace() != owner.GetNamespace() || !controlled && !adoptable || marked && mark != s.markFor(owner, found):
		return false
	case controlled && marked:
		return true
	case s.recognize == nil:
		// Earlier releases wrote only the label, and knew no roles.
		return labelled && (marked || controlled && s.options.Role == "")
	}
	name, hasShape := s.recognize(owner, found)
	named := marked || found.GetName() == name || found.GetName() == s.FallbackName(owner, name)
	return named && (hasShape || controlled && labelled)
}

func (s *Set[T]) markFor(owner client.Object, child T) string {
	return path.Join(owner.GetName(), child.GetName(), s.options.Role)
}

// mark gives the child our label, annotation and owner reference. It reports whether that is worth a
// write, which the annotation alone is not: an upgrade writes nothing.
func (s *Set[T]) mark(owner client.Object, child T) (changed bool) {
	if changed = !metav1.IsControlledBy(child, owner); changed {
		child.SetOwnerReferences(append(child.GetOwnerReferences(), *metav1.NewControllerRef(owner, s.ownerKind)))
	}
	changed = changed || child.GetLabels()[OwnerKindLabel] != s.label
	child.SetLabels(labels.Merge(child.GetLabels(), labels.Set{OwnerKindLabel: s.label}))
	child.SetAnnotations(labels.Merge(child.GetAnnotations(), labels.Set{ChildAnnotation: s.markFor(owner, child)}))
	return changed
}

// ownerName returns whose child the object may be. The name is empty if that could be anyone in its namespace.
func (s *Set[T]) ownerName(object metav1.Object) (name string, mayBeChild bool) {
	if ref := metav1.GetControllerOfNoCopy(object); ref != nil {
		return ref.Name, schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == s.ownerKind.GroupKind()
	}
	name, _, _ = strings.Cut(object.GetAnnotations()[ChildAnnotation], "/")
	return name, len(object.GetOwnerReferences()) == 0
}
