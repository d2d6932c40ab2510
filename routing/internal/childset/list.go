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
// writes at once, however far the cache lags. They share memory with the cache.
func (c *Children[T]) List(ctx context.Context) ([]T, error) {
	if c.listed != nil {
		return slices.Clone(c.listed), nil
	}
	list := c.listKnown
	if c.owners.Manager == nil {
		list = c.listAll
	}
	children, err := list(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(children, func(a, b T) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	c.listed = append([]T{}, children...)
	return children, nil
}

// listAll is for a test without a manager, and so without a cache.
func (c *Children[T]) listAll(ctx context.Context) (children []T, _ error) {
	objects, err := c.kind.List(ctx, metav1.NamespaceAll)
	for _, object := range objects {
		if found, ok := object.(T); ok && c.isChild(found) {
			children = append(children, found)
		}
	}
	return children, err
}

func (c *Children[T]) checkKind() error {
	err := c.kind.Err(c.owner.GetNamespace())
	for _, namespace := range c.Namespaces {
		err = cmp.Or(err, c.kind.Err(namespace))
	}
	return err
}

func (c *Children[T]) listKnown(ctx context.Context) (children []T, _ error) {
	if err := c.checkKind(); err != nil {
		return nil, err
	}
	if err := c.search(ctx); err != nil {
		return nil, err
	}
	cached := c.kind.Indexed(c.record.Key.String())
	for _, ownerless := range c.kind.Indexed(c.owner.GetNamespace() + "/") {
		if !watch.IsStub(ownerless) || c.mayBeNamedFor(c.owner, ownerless) {
			cached = append(cached, ownerless)
		}
	}
	// A recognizer is called outside the lock, since it may read other children.
	judged := map[client.Object]bool{}
	for _, object := range cached {
		found, _ := object.(T)
		judged[object] = watch.IsStub(object) || c.isChild(found)
	}
	var records []record
	c.edit(func(k *known) {
		for object, mayBeChild := range judged {
			if mayBeChild {
				k.add(client.ObjectKeyFromObject(object), object.GetResourceVersion())
			}
		}
		records = slices.Clone(k.children)
	})
	for _, r := range records {
		child, isChild, err := c.resolve(ctx, r, judged)
		if err != nil {
			return nil, err
		}
		if isChild {
			children = append(children, child)
		}
	}
	// If the informer has stopped meanwhile, an empty cache shows nothing.
	return children, c.checkKind()
}

// resolve returns the newest copy of a recorded object, and asks the API server only if it has to.
func (c *Children[T]) resolve(ctx context.Context, r record, judged map[client.Object]bool) (found T, isChild bool, _ error) {
	cached := c.kind.Cached(r.key)
	found, isWhole := cached.(T)
	switch {
	case isWhole && !watch.IsStub(cached) && r.isReachedBy(cached):
		return found, judged[cached] || c.isChild(found), nil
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
