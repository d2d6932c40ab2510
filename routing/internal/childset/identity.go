package childset

import (
	"cmp"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// OwnerKindLabel marks every child with its owner's kind and group.
	OwnerKindLabel = "routing.kubeflow.org/owner-kind"
	// childAnnotation marks a child with "<owner's name>/<its own name>", and "/<the set's name>" if it has
	// one. Outside its owner's namespace, its own name is "<namespace>/<name>". So a copy has no valid mark.
	childAnnotation = "routing.kubeflow.org/child"
	// ownerNamespaceLabel stands in for an owner reference, which cannot cross namespaces.
	ownerNamespaceLabel = "routing.kubeflow.org/owner-namespace"
)

// IsLabelled reports whether the object has any set's label.
func IsLabelled(found metav1.Object) bool { return found.GetLabels()[OwnerKindLabel] != "" }

// IsMarked reports whether the object has any set's annotation.
func IsMarked(found metav1.Object) bool { return found.GetAnnotations()[childAnnotation] != "" }

// isChild is the only place that decides whose an object is.
func (c *Children[T]) isChild(found T) bool {
	label, mark := found.GetLabels()[OwnerKindLabel], found.GetAnnotations()[childAnnotation]
	labelled, marked, controlled := label == c.label, mark != "", c.controls(found)
	inReach := found.GetNamespace() == c.owner.GetNamespace() || c.owner.GetNamespace() == "" && marked ||
		slices.Contains(c.Namespaces, found.GetNamespace()) && label == "" && !marked && c.HomeOf != nil && c.HomeOf(found) == c.owner.GetNamespace()
	adoptable := inReach && len(found.GetOwnerReferences()) == 0 && (labelled || label == "" && !isInstalledByTool(found)) &&
		found.GetDeletionTimestamp() == nil && c.owner.GetDeletionTimestamp() == nil
	switch {
	case !controlled && !adoptable || marked && mark != c.markFor(c.record.Key, found):
		return false
	case controlled && marked:
		return true
	case c.recognize == nil:
		// Earlier releases wrote only the label, and their sets had no names.
		return labelled && (marked || controlled && c.Name == "")
	}
	name, hasShape := c.recognize(c.owner, found, metav1.IsControlledBy(found, c.owner))
	named := marked || found.GetName() == name || found.GetName() == c.FallbackName(c.owner, name)
	return named && (hasShape || controlled && labelled)
}

// isRemote reports whether the child is in another namespace, where it can have no owner reference.
func isRemote(owner client.ObjectKey, child metav1.Object) bool {
	return owner.Namespace != "" && owner.Namespace != child.GetNamespace()
}

// controls reports whether the child needs no adopting.
func (c *Children[T]) controls(child T) bool {
	if !isRemote(c.record.Key, child) {
		return metav1.IsControlledBy(child, c.owner)
	}
	return slices.Contains(c.remote, child.GetNamespace()) && c.hasRemoteMark(c.record.Key, child)
}

func (s *Set[T]) hasRemoteMark(owner client.ObjectKey, child metav1.Object) bool {
	return metav1.GetControllerOfNoCopy(child) == nil && slices.Contains([]string{s.label, ""}, child.GetLabels()[OwnerKindLabel]) &&
		child.GetLabels()[ownerNamespaceLabel] == owner.Namespace && child.GetAnnotations()[childAnnotation] == s.markFor(owner, child)
}

func (s *Set[T]) markFor(owner client.ObjectKey, child metav1.Object) string {
	if child.GetNamespace() != owner.Namespace {
		return path.Join(owner.Name, child.GetNamespace(), child.GetName(), s.Name)
	}
	return path.Join(owner.Name, child.GetName(), s.Name)
}

// needsMark is false if only the annotation is missing, so that an upgrade writes nothing, unless that has to tell sets apart.
func (c *Children[T]) needsMark(child T) bool {
	return !c.controls(child) || child.GetLabels()[OwnerKindLabel] != c.label || c.Name != "" && !IsMarked(child)
}

// mark gives the child our label, annotation and owner reference.
func (c *Children[T]) mark(child T) {
	marks := labels.Set{OwnerKindLabel: c.label}
	if isRemote(c.record.Key, child) {
		marks[ownerNamespaceLabel] = c.owner.GetNamespace()
	} else if !metav1.IsControlledBy(child, c.owner) {
		child.SetOwnerReferences(append(child.GetOwnerReferences(), *metav1.NewControllerRef(c.owner, c.owners.Kind)))
	}
	child.SetLabels(labels.Merge(child.GetLabels(), marks))
	child.SetAnnotations(labels.Merge(child.GetAnnotations(), labels.Set{childAnnotation: c.markFor(c.record.Key, child)}))
}

// ClaimedOwner returns the owner that an object's controller reference or marks name, with the kind as
// [OwnerKindLabel] spells it. The name is empty if there is none. Tenants can write both, so it proves nothing.
func ClaimedOwner(found metav1.Object) (kind string, owner client.ObjectKey) {
	if ref := metav1.GetControllerOfNoCopy(found); ref != nil {
		kind = schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String()
		return strings.ToLower(kind), client.ObjectKey{Namespace: found.GetNamespace(), Name: ref.Name}
	}
	name, _, _ := strings.Cut(found.GetAnnotations()[childAnnotation], "/")
	if name == "" {
		return "", client.ObjectKey{}
	}
	return found.GetLabels()[OwnerKindLabel], client.ObjectKey{Namespace: cmp.Or(found.GetLabels()[ownerNamespaceLabel], found.GetNamespace()), Name: name}
}

// claimOf returns whose child the object may be, going by its metadata: "<namespace>/<name>", "<namespace>/"
// for any owner there, or "" for none.
func (s *Set[T]) claimOf(found client.Object) string {
	kind, owner := ClaimedOwner(found)
	owner.Namespace = cmp.Or(owner.Namespace, found.GetNamespace())
	if !s.owners.Namespaced {
		owner.Namespace = ""
	}
	controlled := metav1.GetControllerOfNoCopy(found) != nil
	switch {
	case controlled && !strings.EqualFold(kind, s.owners.Kind.GroupKind().String()):
	case !controlled && len(found.GetOwnerReferences()) > 0 && !isRemote(owner, found):
	case IsMarked(found) && found.GetAnnotations()[childAnnotation] != s.markFor(owner, found):
	case isRemote(owner, found) && !slices.Contains(s.Namespaces, found.GetNamespace()) && (!s.Remote || !s.hasRemoteMark(owner, found)):
	case owner != client.ObjectKey{}:
		return owner.String()
	}
	return ""
}

func parseClaim(claim string) (owner client.ObjectKey) {
	owner.Namespace, owner.Name, _ = strings.Cut(claim, "/")
	return owner
}

// Deployment tools put these labels or annotations on the objects that they install.
var installerKeys = []string{
	"meta.helm.sh/release-name", "helm.sh/chart", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance",
	"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name", "applyset.kubernetes.io/part-of",
	"config.k8s.io/owning-inventory", "kapp.k14s.io/app", "objectset.rio.cattle.io/id", "tanka.dev/environment",
}

// isInstalledByTool reports whether a deployment tool claims the object. Its shape then proves nothing,
// since a chart can copy any.
func isInstalledByTool(object metav1.Object) bool {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	return strings.EqualFold(labels["app.kubernetes.io/managed-by"], "Helm") ||
		slices.ContainsFunc(installerKeys, func(key string) bool { return labels[key] != "" || annotations[key] != "" })
}
