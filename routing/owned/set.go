// Package owned keeps an owner's children of one kind. It creates them under a valid and free name,
// writes only what differs, and never changes, deletes or counts an object that is someone else's,
// even if the same owner controls it.
//
// A [Set] gives its children [OwnerKindLabel] and an annotation, and caches only objects with that label.
// [Options.Recognize] tells it which other objects are children too: those that an earlier controller made, and
// those that were restored from a backup. Each is marked with its first change.
//
// A child is in its owner's namespace. A cluster-scoped owner can have children anywhere.
package owned

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// OwnerKindLabel marks every child with its owner's kind and group, as in "notebook.kubeflow.org".
const OwnerKindLabel = childset.OwnerKindLabel

var (
	// ErrNameTaken means that every name that a child could have belongs to another object.
	ErrNameTaken = childset.ErrNameTaken
	// ErrBeingDeleted means that the child's name is about to become free. Try again shortly.
	ErrBeingDeleted = childset.ErrBeingDeleted
	// ErrContested means that a write is held back, because another writer keeps undoing it. Try again shortly.
	ErrContested = childset.ErrContested
)

// Options are the optional parts of a [Set].
type Options struct {
	// Name tells apart several sets with the same kinds of owner and child. Default none.
	Name string
	// Recognize finds the children that are not marked. It returns the name that the found object would have if it
	// were the owner's child, which may be its own, and whether it has that child's shape. It must not change
	// its arguments.
	//
	// One without an owner must also have NameLabel, or a
	// name that contains the owner's. By default, Apply takes over an object of the child's name that the owner controls.
	Recognize func(owner, found client.Object, controlled bool) (name string, hasShape bool)
	// NameLabel holds the owner's name on children whose names an earlier controller generated. Default none.
	NameLabel string
	// ValidName says which names a child can have. Default any DNS subdomain.
	ValidName func(name string) bool
	// Unwanted marks a kind whose children are only being cleaned up, as in kinds.Options.
	Unwanted bool
}

// Child describes one child.
type Child[T client.Object] struct {
	// Desired is the child as it should be. If its name is invalid or taken, the child gets a stable, hashed
	// one. A child that exists keeps its name. The namespace counts only if the owner is cluster-scoped.
	Desired T
	// Copy makes target match desired and reports whether that changed anything. It may be called
	// several times, with different targets.
	Copy func(desired, target T) bool
	// Is picks this child among the owner's children. Default the oldest.
	Is func(T) bool
	// Recognize replaces [Options.Recognize] in this call.
	Recognize func(owner, found client.Object, controlled bool) (name string, hasShape bool)
	// ExactName forbids the hashed name.
	ExactName bool
	// Fallback returns the child to create under the hashed name, if the preferred one is taken. Default Desired.
	Fallback func(name string) T
}

// Applied is what [Set.Apply] found or made.
type Applied[T client.Object] struct {
	// Object is the child as stored, or nil. It can be set beside an error, if an update failed. Do not change it.
	Object T
	// Created says that this call created it.
	Created bool
	// Notice is set, for the owner to see, when it was created under a hashed name because the preferred one was taken.
	Notice string
}

// Set is the children of kind T that one kind of owner has. It is a source for the owner's controller, and
// requeues an owner that it has been given when one of its children changes. It writes with the manager's
// client, and watches the namespaces in which the manager caches the owners.
//
// While the kind is missing or forbidden, its methods return a *kinds.UnavailableError.
type Set[T client.Object] struct {
	owners    *watch.Owners
	set       *childset.Set[T]
	recognize childset.Recognizer
}

// NewSet returns the set for two empty objects, which give the kinds of owner and child.
func NewSet[T client.Object](mgr manager.Manager, owner client.Object, child T, options Options) (*Set[T], error) {
	owners, err := watch.NewOwners(mgr, owner)
	if err != nil {
		return nil, err
	}
	set, err := childset.New(owners, child, childset.Options{
		Name: options.Name, Restores: options.Recognize != nil, NameLabel: options.NameLabel, ValidName: options.ValidName, Unwanted: options.Unwanted,
	})
	return &Set[T]{owners, set, options.Recognize}, err
}

// Apply creates the child, or patches it if it differs.
func (s *Set[T]) Apply(ctx context.Context, owner client.Object, child Child[T]) (Applied[T], error) {
	if child.Recognize == nil {
		child.Recognize = s.recognize
	}
	applied, err := s.set.Of(owner, child.Recognize).Apply(ctx, childset.Child[T]{
		Desired: child.Desired, Copy: child.Copy, Is: child.Is, ExactName: child.ExactName, Fallback: child.Fallback,
	})
	return Applied[T](applied), err
}

// List returns the owner's children, oldest first, with those that have yet to be adopted. It shows the set's
// own writes at once, however far the cache lags. Do not change them, since they share memory with the cache.
func (s *Set[T]) List(ctx context.Context, owner client.Object) ([]T, error) {
	return s.set.Of(owner, s.recognize).List(ctx)
}

// Update patches a child that [Set.List] returned, if change reports that it changed it or if it has yet to be adopted.
func (s *Set[T]) Update(ctx context.Context, owner client.Object, live T, change func(target T) bool) (Applied[T], error) {
	applied, err := s.set.Of(owner, s.recognize).Update(ctx, live, change)
	return Applied[T](applied), err
}

// Delete removes a child that [Set.List] returned, unless it has been replaced or has changed hands since.
func (s *Set[T]) Delete(ctx context.Context, owner client.Object, child T) error {
	return s.set.Of(owner, s.recognize).Delete(ctx, child)
}

// Prune removes all of the owner's children.
func (s *Set[T]) Prune(ctx context.Context, owner client.Object) error {
	return s.set.Of(owner, s.recognize).Prune(ctx)
}

// FallbackName is the name that a child gets if its preferred name is invalid or taken.
func (s *Set[T]) FallbackName(owner client.Object, preferred string) string {
	return s.set.FallbackName(owner, preferred)
}

// CachedOwner returns the name of the owner that an object in the cache claims, or else "".
func (s *Set[T]) CachedOwner(_ context.Context, key client.ObjectKey) string {
	return s.set.CachedOwner(key)
}

// Start watches the children until ctx ends. The controller calls it.
func (s *Set[T]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	return s.owners.Start(ctx, queue)
}

// WaitForSync returns once the cache has synced, or the kind is found missing or forbidden. The controller calls it.
func (s *Set[T]) WaitForSync(ctx context.Context) error { return s.owners.WaitForSync(ctx) }

// ClaimedOwner returns the owner that an object's controller reference or marks name, with the kind
// as [OwnerKindLabel] spells it, or "" for none. It is for tools: tenants can write marks, so it
// proves nothing.
func ClaimedOwner(object metav1.Object) (kind string, owner client.ObjectKey) {
	return childset.ClaimedOwner(object)
}
