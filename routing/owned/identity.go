package owned

import (
	"path"
	"slices"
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
	// one. Outside its owner's namespace, its own name is "<namespace>/<name>". So a copy has no valid mark.
	ChildAnnotation = "routing.kubeflow.org/child"
	// ownerNamespaceLabel stands in for an owner reference, which cannot cross namespaces.
	ownerNamespaceLabel = "routing.kubeflow.org/owner-namespace"
)

// Recognizer returns the name that the found object would have if it were the owner's child, and
// whether it has that child's shape. Where names are generated, that can be its own name. It must not
// change the object, which is of the set's type.
type Recognizer func(owner, found client.Object) (name string, hasShape bool)

// isChild is the only place that decides whose an object is.
func (s *Set[T]) isChild(owner client.Object, found T) bool {
	label, mark := found.GetLabels()[OwnerKindLabel], found.GetAnnotations()[ChildAnnotation]
	labelled, marked, controlled := label == s.label, mark != "", s.controls(owner, found)
	adoptable := len(found.GetOwnerReferences()) == 0 && (labelled || label == "" && !isInstalledByTool(found)) &&
		found.GetDeletionTimestamp() == nil && owner.GetDeletionTimestamp() == nil &&
		(found.GetNamespace() == owner.GetNamespace() || owner.GetNamespace() == "" && marked)
	switch {
	case !controlled && !adoptable || marked && mark != s.markFor(owner, found):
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

// isRemote reports whether the child is in another namespace, where it can have no owner reference.
func isRemote(owner, child metav1.Object) bool {
	return owner.GetNamespace() != "" && owner.GetNamespace() != child.GetNamespace()
}

// isInForeignNamespace reports whether an object claims an owner that can have no children in its namespace.
func (s *Set[T]) isInForeignNamespace(owner client.ObjectKey, namespace string) bool {
	return owner.Namespace != "" && owner.Namespace != namespace && !slices.Contains(s.options.AlsoIn, namespace)
}

// controls reports whether the child needs no adopting.
func (s *Set[T]) controls(owner client.Object, child T) bool {
	if !isRemote(owner, child) {
		return metav1.IsControlledBy(child, owner)
	}
	return slices.Contains(s.options.AlsoIn, child.GetNamespace()) && s.hasRemoteMark(owner, child)
}

func (s *Set[T]) hasRemoteMark(owner, child metav1.Object) bool {
	return metav1.GetControllerOfNoCopy(child) == nil && slices.Contains([]string{s.label, ""}, child.GetLabels()[OwnerKindLabel]) &&
		child.GetLabels()[ownerNamespaceLabel] == owner.GetNamespace() && child.GetAnnotations()[ChildAnnotation] == s.markFor(owner, child)
}

func (s *Set[T]) markFor(owner, child metav1.Object) string {
	if child.GetNamespace() != owner.GetNamespace() {
		return path.Join(owner.GetName(), child.GetNamespace(), child.GetName(), s.options.Role)
	}
	return path.Join(owner.GetName(), child.GetName(), s.options.Role)
}

// mark gives the child our label, annotation and owner reference. It reports whether that is worth a
// write. The annotation alone is not, so that an upgrade writes nothing, unless it has to tell roles apart.
func (s *Set[T]) mark(owner client.Object, child T) (changed bool) {
	marks := labels.Set{OwnerKindLabel: s.label}
	if isRemote(owner, child) {
		marks[ownerNamespaceLabel] = owner.GetNamespace()
	} else if changed = !metav1.IsControlledBy(child, owner); changed {
		child.SetOwnerReferences(append(child.GetOwnerReferences(), *metav1.NewControllerRef(owner, s.ownerKind)))
	}
	changed = changed || child.GetLabels()[OwnerKindLabel] != s.label || s.options.Role != "" && child.GetAnnotations()[ChildAnnotation] == ""
	child.SetLabels(labels.Merge(child.GetLabels(), marks))
	child.SetAnnotations(labels.Merge(child.GetAnnotations(), labels.Set{ChildAnnotation: s.markFor(owner, child)}))
	return changed
}

// ownerOf returns whose child the object may be. The name is empty if that could be anyone in its namespace.
func (s *Set[T]) ownerOf(object metav1.Object) (owner client.ObjectKey, mayBeChild bool) {
	if s.ownersAreNamespaced() {
		owner.Namespace = object.GetNamespace()
	}
	if ref := metav1.GetControllerOfNoCopy(object); ref != nil {
		owner.Name = ref.Name
		return owner, schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == s.ownerKind.GroupKind()
	}
	owner.Name, _, _ = strings.Cut(object.GetAnnotations()[ChildAnnotation], "/")
	if namespace := object.GetLabels()[ownerNamespaceLabel]; namespace != "" && owner.Namespace != "" && namespace != owner.Namespace {
		return client.ObjectKey{Namespace: namespace, Name: owner.Name}, owner.Name != ""
	}
	return owner, len(object.GetOwnerReferences()) == 0 && owner != client.ObjectKey{}
}
