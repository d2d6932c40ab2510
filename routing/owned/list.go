package owned

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

const ownerIndex = "owner"

func (s *Set[T]) indexByOwner(object client.Object) []string {
	if owner, mayBeChild := s.ownerOf(object); mayBeChild {
		if owner.Name == "" {
			s.sawOwnerless.Store(true)
		}
		return []string{owner.String()}
	}
	return nil
}

// List returns the owner's children, oldest first, with those that have yet to be adopted. It shows
// the set's own writes at once, however far the cache lags.
func (s *Set[T]) List(ctx context.Context, owner client.Object) ([]T, error) {
	return s.listExcept(ctx, owner)
}

// listExcept does not read the named children, for one that was just written would cost a request.
func (s *Set[T]) listExcept(ctx context.Context, owner client.Object, names ...string) ([]T, error) {
	cached, err := s.listCached(ctx, owner)
	if err == nil && len(cached) == 0 {
		err = s.searchOnce(ctx, owner)
	}
	if err != nil {
		return nil, err
	}
	key := client.ObjectKeyFromObject(owner)
	known := s.known.edit(key, func(r *ownerRecord) {
		for childKey, child := range cached {
			r.add(childKey, child.GetResourceVersion())
		}
	})
	var children []T
	for _, record := range known.children {
		if slices.Contains(names, record.key.Name) || slices.Contains(names, record.key.String()) {
			continue
		}
		child, isCached := cached[record.key]
		if isCached && record.cacheIsCurrent(child) {
			children = append(children, clone(child))
			continue
		}
		switch child, err = s.readUncached(ctx, owner, record.key); {
		case client.IgnoreNotFound(err) != nil:
			return nil, err
		case err == nil && s.isChild(owner, child):
			children = append(children, child)
		case err == nil && s.partial && metav1.IsControlledBy(child, owner): // another call may recognize it
		default:
			s.known.edit(key, func(r *ownerRecord) {
				if r.childWasDeleted = r.childWasDeleted || apierrors.IsNotFound(err); !isCached {
					r.remove(record.key)
				}
			})
		}
	}
	slices.SortFunc(children, func(a, b T) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	return children, nil
}

// listCached returns children that share memory with the cache.
func (s *Set[T]) listCached(ctx context.Context, owner client.Object) (map[client.ObjectKey]T, error) {
	reader, err := s.watch.Reader()
	if err != nil {
		return nil, err
	}
	children, names := map[client.ObjectKey]T{}, []string{owner.GetName()}
	if s.sawOwnerless.Load() {
		names = append(names, "")
	}
	for _, name := range names {
		key := client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}
		candidates, err := lists.Read(ctx, reader, s.manager.GetScheme(), s.empty, client.MatchingFields{ownerIndex: key.String()}, client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, err
		}
		for _, found := range candidates {
			if s.isChild(owner, found) {
				children[client.ObjectKeyFromObject(found)] = found
			}
		}
	}
	return children, nil
}

// CachedOwner returns the name of the owner that controls an object in the cache, or else "".
func (s *Set[T]) CachedOwner(ctx context.Context, key client.ObjectKey) string {
	child := clone(s.empty)
	if cached, err := s.watch.Reader(); err == nil && cached.Get(ctx, key, child) == nil && metav1.GetControllerOfNoCopy(child) != nil {
		if owner, mayBeChild := s.ownerOf(child); mayBeChild {
			return owner.Name
		}
	}
	return ""
}

func (s *Set[T]) readUncached(ctx context.Context, owner client.Object, key client.ObjectKey) (T, error) {
	child := clone(s.empty)
	if err := s.manager.GetAPIReader().Get(ctx, key, child); err != nil {
		return child, fmt.Errorf("read %s %s: %w", s.kind.Kind, key.Name, err)
	}
	s.known.setVersion(owner, child, child.GetResourceVersion())
	return child, nil
}
