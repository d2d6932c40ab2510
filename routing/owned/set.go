// Package owned keeps an owner's children of one kind. It creates them under a valid and free name,
// writes only what differs, and never changes, deletes or counts an object that is someone else's,
// even if the same owner controls it.
//
// A [Set] marks its children with [OwnerKindLabel] and [ChildAnnotation], and caches only objects with
// that label. A [Recognizer] tells it which other objects are children too: those that an earlier
// controller made, and those that were restored from a backup. Each is marked with its first change.
//
// A child is in its owner's namespace, or in one of [Options.AlsoIn]. A cluster-scoped owner can have
// children anywhere.
package owned

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/owners"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
)

// Options are the optional parts of a [Set].
type Options struct {
	// Role tells apart several sets with the same kinds of owner and child. Default none.
	Role string
	// AlsoIn are the other namespaces in which an owner may have children. Owner references cannot cross
	// namespaces, so there the set relies on its label and annotation, and itself deletes the children of a
	// deleted owner. Tenants must not be able to write the kind there. Default none.
	AlsoIn []string
	// DeleteStrays also deletes the children that are left in a namespace which is no longer among AlsoIn:
	// with their owner, and in [Set.Prune] and [Set.PruneStrays]. It is for a set whose children outside
	// their owner's namespace are named "<that namespace>.<name>". Default false.
	DeleteStrays bool
	// Recognize lets every method find the children that are not marked, or have no owner. By default
	// only [Set.Apply] finds them, by what its [Child] says.
	Recognize Recognizer
	// NameLabel holds the owner's name on children whose names an earlier controller generated. Default none.
	NameLabel string
	// ValidName says which names a child can have. Default any DNS subdomain.
	ValidName func(name string) bool
	// Unwanted marks a kind whose children are only being cleaned up; see [kinds.Options].
	Unwanted bool
	// Quiet leaves it to the caller to log that the kind came or went.
	Quiet bool
}

// Set is the children of kind T that one kind of owner has. It is a source for the
// owner's controller, and requeues an owner when one of its children changes. It writes with the
// manager's client, and watches the namespaces in which the manager caches the owners.
//
// While the kind is missing or forbidden, every method returns a [*kinds.UnavailableError].
type Set[T client.Object] struct {
	manager         manager.Manager
	options         Options
	owners          owners.Cache
	empty           T
	kind, ownerKind schema.GroupVersionKind
	label           string
	watch           *kinds.Watch
	known           *knownChildren
	backoff         repairBackoff
	// ownersAreNamespaced asks the REST mapper only once, since every event needs the answer.
	ownersAreNamespaced func() bool
	// sawOwnerless is set once the cache has held a child that names no owner. Until then, List need not look for one.
	sawOwnerless *atomic.Bool
	// orphans is nil without [Options.AlsoIn] and [Options.DeleteStrays].
	orphans workqueue.TypedRateLimitingInterface[orphan]
	// recognize may be nil. If partial is set, it recognizes only one child and not the whole set.
	recognize Recognizer
	partial   bool
}

// NewSet returns the set for two empty objects, which give the kinds of owner and child.
func NewSet[T client.Object](mgr manager.Manager, owner client.Object, child T, options Options) (*Set[T], error) {
	s := &Set[T]{
		manager: mgr, options: options, owners: owners.Cache{Manager: mgr, Empty: owner}, empty: child,
		known: &knownChildren{byOwner: map[client.ObjectKey]*ownerRecord{}}, backoff: newRepairBackoff(clock.RealClock{}),
		recognize: options.Recognize, partial: options.Recognize == nil,
	}
	s.ownersAreNamespaced, s.sawOwnerless = sync.OnceValue(s.owners.IsNamespaced), &atomic.Bool{}
	if options.ValidName == nil {
		s.options.ValidName = func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
	}
	var err error
	if s.ownerKind, err = mgr.GetClient().GroupVersionKindFor(owner); err != nil {
		return nil, fmt.Errorf("look up the owner's kind: %w", err)
	}
	if s.kind, err = mgr.GetClient().GroupVersionKindFor(child); err != nil {
		return nil, fmt.Errorf("look up the child's kind: %w", err)
	}
	if s.label = strings.ToLower(s.ownerKind.GroupKind().String()); len(s.label) > validation.DNS1123LabelMaxLength {
		s.label = hashedName(s.label, "")
	}
	s.watch, err = kinds.NewWatch(mgr, owner, child, kinds.Options{
		Selector: labels.SelectorFromSet(labels.Set{OwnerKindLabel: s.label}),
		AlsoIn:   options.AlsoIn,
		Indexes:  map[string]client.IndexerFunc{ownerIndex: s.indexByOwner},
		Handler:  s.childEvents(), Prepare: s.scanUnlabelled, Unwanted: options.Unwanted, Quiet: options.Quiet,
	})
	if err == nil && (len(options.AlsoIn) > 0 || options.DeleteStrays) {
		err = s.addCollector()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Recognizing returns the same set with another [Options.Recognize], for a caller that learns its
// children's names only in a reconcile.
func (s *Set[T]) Recognizing(recognize Recognizer) *Set[T] {
	view := *s
	view.recognize, view.partial = recognize, false
	return &view
}

func clone[T client.Object](object T) T {
	return object.DeepCopyObject().(T) //nolint:forcetypeassert // a copy has its original's type
}
