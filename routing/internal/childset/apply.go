package childset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Package owned explains these.
var (
	ErrNameTaken    = errors.New("the name is taken")
	ErrBeingDeleted = errors.New("an earlier object of that name is being deleted")
	ErrContested    = errors.New("another writer keeps undoing this change, so it is repeated only now and then")
)

// Child is owned.Child, with one more field.
type Child[T client.Object] struct {
	Desired   T
	Copy      func(desired, target T) bool
	Is        func(T) bool
	ExactName bool
	Fallback  func(name string) T
	// Insist says whether to send a patch again although a mutating webhook has undone it.
	Insist func(T) bool
}

func (c Child[T]) is(found T) bool { return c.Is == nil || c.Is(found) }

// Applied is owned.Applied.
type Applied[T client.Object] struct {
	Object  T
	Created bool
	Notice  string
}

// Apply creates the child, or patches it if it differs.
func (c *Children[T]) Apply(ctx context.Context, child Child[T]) (Applied[T], error) {
	existing, err := c.List(ctx)
	if err != nil {
		return Applied[T]{}, err
	}
	namespace := child.Desired.GetNamespace()
	if c.owner.GetNamespace() != "" && !slices.Contains(c.remote, namespace) {
		namespace = c.owner.GetNamespace()
	}
	if i := slices.IndexFunc(existing, func(found T) bool { return found.GetNamespace() == namespace && child.is(found) }); i >= 0 {
		return c.update(ctx, child, existing[i])
	}

	names := []string{child.Desired.GetName(), c.FallbackName(c.owner, child.Desired.GetName())}
	if child.ExactName {
		names = names[:1]
	} else if !c.ValidName(names[0]) {
		names = names[1:]
	}
	for i, name := range names {
		if i > 0 && child.Fallback != nil {
			child.Desired = child.Fallback(name)
		}
		applied, err := c.create(ctx, child, client.ObjectKey{Namespace: namespace, Name: name})
		if applied.Created && i > 0 {
			applied.Notice = fmt.Sprintf("%s %s belongs to something else and is left alone; using %s instead", c.kind.Kind, names[0], name)
		}
		if !errors.Is(err, ErrNameTaken) {
			return applied, err
		}
	}
	return Applied[T]{}, fmt.Errorf("create %s %s: %w", c.kind.Kind, strings.Join(names, " or "), ErrNameTaken)
}

// create creates the child under one name. If that name exists, it finds out whose the object is.
func (c *Children[T]) create(ctx context.Context, child Child[T], key client.ObjectKey) (Applied[T], error) {
	failed := func(err error) (Applied[T], error) {
		return Applied[T]{}, fmt.Errorf("create %s %s: %w", c.kind.Kind, key.Name, err)
	}
	repair := repairKey{c.owner.GetUID(), key, "create"}
	if c.backoff.isBackingOff(repair, "") {
		meters.HeldBack.WithLabelValues(c.kind.Kind).Inc()
		return failed(ErrContested)
	}
	var again bool
	c.edit(func(k *known) { again = k.childWasDeleted })
	// The garbage collector may have deleted the child of a deleted owner that is still cached.
	if again && c.owner.GetDeletionTimestamp() == nil {
		if err := c.confirmOwnerExists(ctx); err != nil {
			return failed(err)
		}
	}
	created := watch.Clone(child.Desired)
	created.SetNamespace(key.Namespace)
	created.SetName(key.Name)
	c.mark(created)

	c.beginWrite(key, true)
	err := meters.CountWrite(c.kind.Kind, "create", c.owners.Client.Create(ctx, created))
	if err == nil {
		c.endWrite(created)
		if again && created.GetResourceVersion() != "" {
			c.backoff.count(repair, "")
		}
		c.requeueIfChanged(child, created)
		return Applied[T]{Object: created, Created: true}, nil
	}
	c.beginWrite(key, false)
	if !apierrors.IsAlreadyExists(err) {
		return failed(c.kind.CreateFailed(err))
	}

	found, err := c.read(ctx, key)
	if client.IgnoreNotFound(err) != nil {
		return Applied[T]{}, err
	}
	adopter := *c
	if c.recognize == nil {
		// Such a caller takes over an object of its child's name that the owner controls, or that is marked.
		adopter.recognize = func(_, found client.Object, controlled bool) (string, bool) {
			return key.Name, controlled || IsMarked(found)
		}
	}
	if err == nil && adopter.isChild(found) && child.is(found) {
		return adopter.update(ctx, child, found)
	}
	if err != nil || c.isOfPredecessor(found) {
		return failed(ErrBeingDeleted)
	}
	return Applied[T]{}, ErrNameTaken
}

// isOfPredecessor reports whether an earlier owner of the same name controls the object.
func (c *Children[T]) isOfPredecessor(found T) bool {
	ref := metav1.GetControllerOfNoCopy(found)
	return ref != nil && ref.Name == c.owner.GetName() && ref.UID != c.owner.GetUID() &&
		schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == c.owners.Kind.GroupKind()
}

// requeueIfChanged makes up for the event of our own create, which requeues nobody, if a webhook or another
// writer has changed the child already.
func (c *Children[T]) requeueIfChanged(child Child[T], created T) {
	if created.GetResourceVersion() == "" {
		return
	}
	cached := c.kind.Cached(client.ObjectKeyFromObject(created))
	if cached != nil && cached.GetResourceVersion() != created.GetResourceVersion() || c.needsMark(created) || child.Copy(child.Desired, watch.Clone(created)) {
		c.owners.Requeue(c.record.Key)
	}
}

// ownerOnServer has no UID if there is no such owner. The cache may still have a deleted one.
func (s *Set[T]) ownerOnServer(ctx context.Context, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	owner := &metav1.PartialObjectMetadata{}
	owner.SetGroupVersionKind(s.owners.Kind)
	return owner, client.IgnoreNotFound(s.owners.Server.Get(ctx, key, owner))
}

func (c *Children[T]) confirmOwnerExists(ctx context.Context) error {
	current, err := c.ownerOnServer(ctx, c.record.Key)
	if err == nil && (current.UID != c.owner.GetUID() || current.DeletionTimestamp != nil) {
		return ErrBeingDeleted
	}
	return err
}
