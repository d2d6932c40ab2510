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
	Desired T
	// Copy makes target match desired and reports whether that changed anything. It may be called
	// several times, with different targets.
	Copy func(desired, target T) bool
	// Is picks this child among the owner's children of the kind. Default the oldest.
	Is func(T) bool
	// Adopt says whether an object that has the child's name and no owner is really the child.
	// Default never.
	Adopt func(T) bool
	// ExactName forbids the hashed name.
	ExactName bool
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
	existing, err := s.List(ctx, owner)
	if err != nil {
		return Applied[T]{}, err
	}
	if i := slices.IndexFunc(existing, func(found T) bool { return child.Is == nil || child.Is(found) }); i >= 0 {
		return s.update(ctx, owner, child, existing[i])
	}

	if err := s.confirmAliveAfterLoss(ctx, owner); err != nil {
		return Applied[T]{}, fmt.Errorf("create %s %s: %w", s.kind.Kind, child.Desired.GetName(), err)
	}
	var taken []string
	for _, name := range s.namesFor(owner, child) {
		applied, err := s.claim(ctx, owner, child, name)
		if errors.Is(err, ErrNameTaken) {
			taken = append(taken, name)
			continue
		}
		if applied.Created && len(taken) > 0 {
			applied.Notice = fmt.Sprintf("%s %s belongs to something else and is left alone; using %s instead", s.kind.Kind, taken[0], name)
		}
		return applied, err
	}
	return Applied[T]{}, fmt.Errorf("create %s %s: %w", s.kind.Kind, strings.Join(taken, " or "), ErrNameTaken)
}

func (s *Set[T]) namesFor(owner client.Object, child Child[T]) []string {
	preferred := child.Desired.GetName()
	hashed := hashedName(preferred, s.label+"/"+owner.GetName())
	switch {
	case child.ExactName:
		return []string{preferred}
	case s.validName(preferred):
		return []string{preferred, hashed}
	default:
		return []string{hashed}
	}
}

// claim creates the child under one name, or settles whose the object of that name is.
func (s *Set[T]) claim(ctx context.Context, owner client.Object, child Child[T], name string) (Applied[T], error) {
	if s.contests.pausing(owner.GetUID(), name) {
		return Applied[T]{}, fmt.Errorf("create %s %s: %w", s.kind.Kind, name, ErrContested)
	}
	created := clone(child.Desired)
	created.SetNamespace(owner.GetNamespace())
	created.SetName(name)
	s.mark(owner, created)

	defer s.creates.begin(childKey{owner.GetUID(), name})()
	s.ledger.doubt(owner.GetUID(), name)
	err := meters.CountWrite(s.kind.Kind, "create", s.server.Create(ctx, created))
	if err == nil {
		// A child that admission has altered needs the reconcile that its event brings.
		if _, altered := s.wanted(owner, child, created); altered {
			s.ledger.saw(owner.GetUID(), created)
		} else {
			s.ledger.made(owner.GetUID(), created)
		}
		return Applied[T]{Exists: true, Object: created, Created: true}, nil
	}
	if !apierrors.IsAlreadyExists(err) {
		return Applied[T]{}, fmt.Errorf("create %s %s: %w", s.kind.Kind, name, s.watch.CreateFailed(err))
	}

	found, err := s.readUncached(ctx, owner, name)
	if err != nil && !apierrors.IsNotFound(err) {
		return Applied[T]{}, err
	}
	if err == nil && (s.belongsTo(owner, found) || child.adopts(found)) {
		return s.update(ctx, owner, child, found)
	}
	s.ledger.forget(owner.GetUID(), name)
	// The child of a deleted owner of the same name is about to be collected.
	if ref := s.ownerOf(found); err != nil || ref != nil && ref.Name == owner.GetName() {
		return Applied[T]{}, fmt.Errorf("create %s %s: %w", s.kind.Kind, name, ErrBeingDeleted)
	}
	return Applied[T]{}, ErrNameTaken
}

func (c Child[T]) adopts(found T) bool {
	return c.Adopt != nil && len(found.GetOwnerReferences()) == 0 && found.GetDeletionTimestamp() == nil && c.Adopt(found)
}

// mark gives the child our label and owner reference, and reports whether it lacked either.
func (s *Set[T]) mark(owner client.Object, child T) (changed bool) {
	if labels := child.GetLabels(); labels[OwnerKindLabel] != s.label {
		if labels == nil {
			labels = map[string]string{}
		}
		labels[OwnerKindLabel] = s.label
		child.SetLabels(labels)
		changed = true
	}
	if !metav1.IsControlledBy(child, owner) {
		child.SetOwnerReferences(append(child.GetOwnerReferences(), *metav1.NewControllerRef(owner, s.ownerKind)))
		changed = true
	}
	return changed
}
