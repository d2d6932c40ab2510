// Package owned keeps an owner's children of one kind: it finds them by the owner's UID, creates
// them under a valid and free name, writes only what differs, and never touches an object that
// something else controls.
//
// A [Set] caches only objects that carry [OwnerKindLabel]. Children that an earlier controller made
// without it are found once at start, and get the label with their first change.
package owned

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
)

// OwnerKindLabel marks every child with its owner's kind and group, as in "notebook.kubeflow.org".
const OwnerKindLabel = "routing.kubeflow.org/owner-kind"

// Options are the optional parts of a [Set].
type Options struct {
	// ValidName says which names a child can have. Default any DNS subdomain.
	ValidName func(name string) bool
	// Unwanted marks a kind whose children are only being cleaned up; see [kinds.Options].
	Unwanted bool
	// Quiet leaves it to the caller to log that the kind came or went.
	Quiet bool
}

// Set is the children of kind T that one kind of namespaced owner has. It is a source for the
// owner's controller, and requeues an owner when one of its children changes, though not
// for the echo of a child that [Set.Apply] has created and that was stored as desired.
//
// While the kind is missing or forbidden, every method returns a [*kinds.UnavailableError].
type Set[T client.Object] struct {
	manager         manager.Manager
	server          client.Client // never reads from a cache
	watch           *kinds.Watch
	ledger          ledger
	contests        contests
	creates         creates
	losses          *cache.Expiring // the UIDs of owners whose child has lately gone
	emptyOwner      client.Object
	emptyChild      T
	kind, ownerKind schema.GroupVersionKind
	label           string
	validName       func(string) bool
}

// NewSet returns the set for two empty objects, which give the kinds of owner and child.
func NewSet[T client.Object](mgr manager.Manager, owner client.Object, child T, options Options) (*Set[T], error) {
	s := &Set[T]{
		manager: mgr, emptyOwner: owner, emptyChild: child, validName: options.ValidName,
		contests: newContests(clock.RealClock{}), losses: cache.NewExpiring(),
	}
	if s.validName == nil {
		s.validName = func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
	}
	var err error
	if s.ownerKind, err = apiutil.GVKForObject(owner, mgr.GetScheme()); err != nil {
		return nil, fmt.Errorf("look up the owner's kind: %w", err)
	}
	if s.kind, err = apiutil.GVKForObject(child, mgr.GetScheme()); err != nil {
		return nil, fmt.Errorf("look up the child's kind: %w", err)
	}
	if s.label = strings.ToLower(s.ownerKind.GroupKind().String()); len(s.label) > validation.DNS1123LabelMaxLength {
		s.label = hashedName(s.label, "")
	}
	s.server, err = client.New(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return nil, fmt.Errorf("make a client for %s: %w", s.kind.Kind, err)
	}
	s.watch, err = kinds.NewWatch(mgr, owner, child, kinds.Options{
		Selector:  labels.SelectorFromSet(labels.Set{OwnerKindLabel: s.label}),
		Transform: s.pack,
		Handler:   s.childEvents(),
		Prepare:   s.findUnlabelled,
		Unwanted:  options.Unwanted,
		Quiet:     options.Quiet,
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// List returns the owner's children, oldest first. It shows the set's own writes at once, however
// far the cache lags.
func (s *Set[T]) List(ctx context.Context, owner client.Object) ([]T, error) {
	return s.listExcept(ctx, owner)
}

// listExcept does not read the named children, for one that was just written would cost a request.
func (s *Set[T]) listExcept(ctx context.Context, owner client.Object, names ...string) ([]T, error) {
	cached, err := s.watch.Reader()
	if err != nil {
		return nil, err
	}
	var children []T
	for _, known := range s.ledger.childrenOf(owner.GetUID()) {
		if slices.Contains(names, known.name) {
			continue
		}
		key, child := client.ObjectKey{Namespace: owner.GetNamespace(), Name: known.name}, clone(s.emptyChild)
		if err = cached.Get(ctx, key, child); err != nil || known.newerThan(child) || unpack(child) != nil {
			child, err = s.readUncached(ctx, owner, known.name)
		}
		switch {
		case client.IgnoreNotFound(err) != nil:
			return nil, err
		case err == nil && s.belongsTo(owner, child):
			children = append(children, child)
		default:
			s.ledger.forget(owner.GetUID(), known.name)
			s.losses.Set(owner.GetUID(), nil, lossMemory)
		}
	}
	slices.SortFunc(children, func(a, b T) int {
		if byAge := a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time); byAge != 0 {
			return byAge
		}
		return strings.Compare(a.GetName(), b.GetName())
	})
	return children, nil
}

// CachedOwner returns the name of the owner of a child that is in the cache, or else "".
func (s *Set[T]) CachedOwner(ctx context.Context, key client.ObjectKey) string {
	child := clone(s.emptyChild)
	if cached, err := s.watch.Reader(); err != nil || cached.Get(ctx, key, child) != nil || s.ownerOf(child) == nil {
		return ""
	}
	return s.ownerOf(child).Name
}

// Delete removes a child that [Set.List] returned, unless it has been replaced or has no owner.
func (s *Set[T]) Delete(ctx context.Context, owner client.Object, child T) error {
	if !metav1.IsControlledBy(child, owner) || child.GetDeletionTimestamp() != nil {
		return nil
	}
	s.ledger.doubt(owner.GetUID(), child.GetName())
	err := s.server.Delete(ctx, child, client.Preconditions{UID: new(child.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if meters.CountWrite(s.kind.Kind, "delete", err) != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete %s %s: %w", s.kind.Kind, child.GetName(), err)
	}
	return nil
}

// Prune removes the owner's children, except those with the names to keep.
func (s *Set[T]) Prune(ctx context.Context, owner client.Object, keep ...string) error {
	children, err := s.listExcept(ctx, owner, keep...)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := s.Delete(ctx, owner, child); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set[T]) readUncached(ctx context.Context, owner client.Object, name string) (T, error) {
	child := clone(s.emptyChild)
	if err := s.server.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, child); err != nil {
		return child, fmt.Errorf("read %s %s: %w", s.kind.Kind, name, err)
	}
	if s.belongsTo(owner, child) {
		s.ledger.saw(owner.GetUID(), child)
	}
	return child, nil
}

// belongsTo is asked only about names that the owner uses. A child whose owner reference was
// stripped still counts, or a second one would be made beside it.
func (s *Set[T]) belongsTo(owner client.Object, child T) bool {
	return metav1.IsControlledBy(child, owner) ||
		len(child.GetOwnerReferences()) == 0 && child.GetLabels()[OwnerKindLabel] == s.label && s.ledger.hadUID(owner.GetUID(), child)
}

func clone[T client.Object](object T) T {
	return object.DeepCopyObject().(T) //nolint:forcetypeassert // a copy has its original's type
}
