package childset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// List returns the children, oldest first, with those that have yet to be adopted. It shows the set's own
// writes at once, however far the cache lags. They may share memory with the cache.
func (c *Children[T]) List(ctx context.Context) ([]T, error) {
	if c.listed != nil {
		return slices.Clone(c.listed), nil
	}
	candidates, err := c.candidates(ctx)
	if err != nil {
		return nil, err
	}
	cached := map[client.ObjectKey]client.Object{}
	for _, object := range candidates {
		if c.mayBeChild(object) {
			cached[client.ObjectKeyFromObject(object)] = object
			c.edit(func(k *known) { k.add(client.ObjectKeyFromObject(object), object.GetResourceVersion()) })
		}
	}
	var records []record
	c.edit(func(k *known) { records = slices.Clone(k.children) })
	children := []T{}
	for _, r := range records {
		child, isChild, err := c.resolve(ctx, r, cached[r.key])
		if err != nil {
			return nil, err
		}
		if isChild {
			children = append(children, child)
		}
	}
	// If the informer has stopped meanwhile, an empty cache shows nothing.
	if err := c.checkKind(); err != nil {
		return nil, err
	}
	slices.SortFunc(children, func(a, b T) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	c.listed = children
	return slices.Clone(children), nil
}

// candidates returns the cached objects that claim the owner, or that have none and are in its namespace.
func (c *Children[T]) candidates(ctx context.Context) ([]client.Object, error) {
	if c.owners.Manager == nil {
		return c.kind.List(ctx, metav1.NamespaceAll)
	}
	if err := c.checkKind(); err != nil {
		return nil, err
	}
	err := c.search(ctx)
	c.pickOwnerless()
	return append(c.kind.Indexed(c.record.Key.String()), c.kind.Indexed(c.owner.GetNamespace()+"/")...), err
}

// mayBeChild goes by the claim or the name of a stub, whose object then has to be read.
func (c *Children[T]) mayBeChild(cached client.Object) bool {
	if watch.IsStub(cached) {
		return parseClaim(c.kind.IndexOf(cached)).Name != "" || c.mayBeNamedAfterOwner(cached.GetName())
	}
	found, ok := cached.(T)
	return ok && c.isChild(found)
}

func (c *Children[T]) checkKind() error {
	err := c.kind.Err(c.owner.GetNamespace())
	for _, namespace := range c.Namespaces {
		err = cmp.Or(err, c.kind.Err(namespace))
	}
	return err
}

// resolve returns the newest copy of a recorded object, and asks the API server only if it has to. The
// candidate is the cached copy if that is a stub or a child, and otherwise nil.
func (c *Children[T]) resolve(ctx context.Context, r record, candidate client.Object) (found T, isChild bool, _ error) {
	cached := candidate
	if !r.isReachedBy(cached) {
		cached = c.kind.Cached(r.key)
	}
	switch {
	case r.isReachedBy(cached) && !watch.IsStub(cached):
		found, _ = cached.(T)
		return found, cached == candidate || c.isChild(found), nil
	case r.answer != nil && time.Since(r.answer.at) < answerLifetime:
		found, _ = r.answer.object.(T)
		return found, c.isChild(found), nil
	case r.rejected && (cached == nil && c.recognize == nil || cached != nil && cached.GetResourceVersion() == r.version):
		return found, false, nil
	}
	found, err := c.read(ctx, r.key)
	if client.IgnoreNotFound(err) != nil || err == nil && c.isChild(found) {
		return found, err == nil, err
	}
	// The record stays to overrule the cache, or for a later call that has a recognizer.
	stays := cached != nil || err == nil && c.recognize == nil && metav1.IsControlledBy(found, c.owner)
	c.edit(func(k *known) {
		k.childWasDeleted = k.childWasDeleted || apierrors.IsNotFound(err)
		k.add(r.key, "").rejected = err == nil
		k.children = slices.DeleteFunc(k.children, func(other record) bool { return other.key == r.key && !stays })
	})
	return found, false, nil
}

// read asks the API server.
func (c *Children[T]) read(ctx context.Context, key client.ObjectKey) (T, error) {
	found := watch.Clone(c.empty)
	err := c.owners.Server.Get(ctx, key, found)
	if client.IgnoreNotFound(err) == nil {
		c.editChild(key, func(r *record) { r.version, r.answer, r.rejected = found.GetResourceVersion(), nil, false })
	}
	if err != nil {
		return found, fmt.Errorf("read %s %s: %w", c.kind.Kind, key.Name, err)
	}
	return found, nil
}
