package owned

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
)

var (
	// ErrNameTaken means that every name that a child could have belongs to another object.
	ErrNameTaken = errors.New("the name is taken")
	// ErrBeingDeleted means that the child's name is about to become free. Try again shortly.
	ErrBeingDeleted = errors.New("an earlier object of that name is being deleted")
)

// Child describes one child.
type Child[T client.Object] struct {
	// Desired is the child as it should be, under the name it should preferably have. If that name
	// is invalid or taken, the child gets a stable, hashed one. A child that exists keeps its name.
	// Its namespace counts only if it is among [Options.AlsoIn], or if the owner is cluster-scoped.
	Desired T
	// Copy makes target match desired and reports whether that changed anything. It may be called
	// several times, with different targets.
	Copy func(desired, target T) bool
	// Is picks this child among the owner's children of the kind in that namespace. Default the oldest.
	Is func(T) bool
	// Adopt says whether an object of the child's name has its shape, if the set has no [Recognizer].
	// By default, one without an owner is adopted only if it has the child's mark.
	Adopt func(T) bool
	// Check may refuse to change a child that exists. Its error is returned. Default none.
	Check func(T) error
	// Insist says whether the child is so wrong that a change must be repeated although a mutating
	// webhook has undone it. Default never.
	Insist func(T) bool
	// ExactName forbids the hashed name.
	ExactName bool
	// Fallback returns the child to create under the hashed name, if the preferred one is taken. Default Desired.
	Fallback func(name string) T
}

// Applied is what [Set.Apply] found or made.
type Applied[T client.Object] struct {
	// Exists says whether there is an Object. It can be true beside an error, if an update failed.
	Exists bool
	// Object is the child as stored.
	Object T
	// Created says that this call created it.
	Created bool
	// Notice is set, for the owner to see, when it was created under a hashed name because the
	// preferred one was taken.
	Notice string
}

// Apply creates the child, or patches it if it differs.
func (s *Set[T]) Apply(ctx context.Context, owner client.Object, child Child[T]) (Applied[T], error) {
	if s.recognize == nil {
		s = s.Recognizing(s.recognizerFor(child))
		s.partial = true
	}
	existing, err := s.List(ctx, owner)
	if err != nil {
		return Applied[T]{}, err
	}
	namespace := child.Desired.GetNamespace()
	if owner.GetNamespace() != "" && !slices.Contains(s.options.AlsoIn, namespace) {
		namespace = owner.GetNamespace()
	}
	if i := slices.IndexFunc(existing, func(found T) bool { return found.GetNamespace() == namespace && child.is(found) }); i >= 0 {
		return s.update(ctx, owner, child, existing[i])
	}

	names := []string{child.Desired.GetName(), s.FallbackName(owner, child.Desired.GetName())}
	if child.ExactName {
		names = names[:1]
	} else if !s.options.ValidName(names[0]) {
		names = names[1:]
	}
	for i, name := range names {
		if i > 0 && child.Fallback != nil {
			child.Desired = child.Fallback(name)
		}
		applied, err := s.create(ctx, owner, child, client.ObjectKey{Namespace: namespace, Name: name})
		if applied.Created && i > 0 {
			applied.Notice = fmt.Sprintf("%s %s belongs to something else and is left alone; using %s instead", s.kind.Kind, names[0], name)
		}
		if !errors.Is(err, ErrNameTaken) {
			return applied, err
		}
	}
	return Applied[T]{}, fmt.Errorf("create %s %s: %w", s.kind.Kind, strings.Join(names, " or "), ErrNameTaken)
}

func (c Child[T]) is(found T) bool { return c.Is == nil || c.Is(found) }

func (s *Set[T]) recognizerFor(child Child[T]) Recognizer {
	return func(owner, object client.Object) (string, bool) {
		found, controlled := object.(T), metav1.IsControlledBy(object, owner) //nolint:forcetypeassert // as a Recognizer is promised
		switch {
		case controlled && (found.GetLabels()[OwnerKindLabel] == s.label && s.options.Role == "" || child.Is != nil && child.Is(found)):
			return found.GetName(), true
		case child.Adopt != nil:
			return child.Desired.GetName(), child.Adopt(found)
		}
		return child.Desired.GetName(), controlled || found.GetAnnotations()[ChildAnnotation] != ""
	}
}

// create creates the child under one name. If that name exists, it finds out whose the object is.
func (s *Set[T]) create(ctx context.Context, owner client.Object, child Child[T], key client.ObjectKey) (Applied[T], error) {
	failed := func(err error) (Applied[T], error) {
		return Applied[T]{}, fmt.Errorf("create %s %s: %w", s.kind.Kind, key.Name, err)
	}
	again, repair := s.known.of(owner).childWasDeleted, repairKey{owner.GetUID(), key, "create"}
	if s.backoff.isBackingOff(repair, "") {
		meters.HeldBack.WithLabelValues(s.kind.Kind).Inc()
		return failed(ErrContested)
	}
	// The garbage collector may have deleted the child of a deleted owner that is still cached.
	if again && owner.GetDeletionTimestamp() == nil {
		if err := s.confirmOwnerExists(ctx, owner); err != nil {
			return failed(err)
		}
	}
	created := clone(child.Desired)
	created.SetNamespace(key.Namespace)
	created.SetName(key.Name)
	s.mark(owner, created)

	s.known.setVersion(owner, created, "") // a write can succeed and still report failure
	err := meters.CountWrite(s.kind.Kind, "create", s.manager.GetClient().Create(ctx, created))
	if err == nil {
		// A client's dry run stores nothing, and returns no version.
		if s.known.setVersion(owner, created, created.GetResourceVersion()); again && created.GetResourceVersion() != "" {
			s.backoff.count(repair, "")
		}
		return Applied[T]{Exists: true, Object: created, Created: true}, nil
	}
	if !apierrors.IsAlreadyExists(err) {
		return failed(s.watch.CreateFailed(err))
	}

	found, err := s.readUncached(ctx, owner, key)
	if client.IgnoreNotFound(err) != nil {
		return Applied[T]{}, err
	}
	if err == nil && s.isChild(owner, found) && child.is(found) {
		return s.update(ctx, owner, child, found)
	}
	ref := metav1.GetControllerOfNoCopy(found)
	ownerKey, mayBeChild := s.ownerOf(found)
	if predecessors := ref != nil && mayBeChild && ownerKey == client.ObjectKeyFromObject(owner) && ref.UID != owner.GetUID(); predecessors || err != nil {
		return failed(ErrBeingDeleted)
	}
	return Applied[T]{}, ErrNameTaken
}

// confirmOwnerExists asks the API server, since a deleted owner may still be cached.
func (s *Set[T]) confirmOwnerExists(ctx context.Context, owner client.Object) error {
	current, err := s.readOwner(ctx, client.ObjectKeyFromObject(owner))
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if current.UID != owner.GetUID() || current.DeletionTimestamp != nil {
		return ErrBeingDeleted
	}
	return nil
}

func (s *Set[T]) readOwner(ctx context.Context, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	owner := &metav1.PartialObjectMetadata{}
	owner.SetGroupVersionKind(s.ownerKind)
	return owner, s.manager.GetAPIReader().Get(ctx, key, owner)
}
