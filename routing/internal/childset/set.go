// Package childset keeps an owner's children of one kind. Package owned is its public face, and says what
// it promises. The publisher also uses it for children in other namespaces.
package childset

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Options are the optional parts of a [Set].
type Options struct {
	// Name tells apart several sets with the same kinds of owner and child.
	Name string
	// Remote lets an owner have children in Namespaces, which tenants must not be able to write. Owner
	// references cannot cross namespaces, so there the set goes by its marks, and itself deletes the children
	// of a deleted owner. It also deletes those that earlier settings left elsewhere.
	Remote     bool
	Namespaces []string
	// Restores makes the set ask the API server for the unlabelled children of each new owner.
	Restores bool
	// NameLabel holds the owner's name on children whose names an earlier controller generated.
	NameLabel string
	// IsNamedFor says whether the owner's child could have this name, although that lacks the owner's.
	IsNamedFor func(owner client.Object, name string) bool
	// HomeOf returns the namespace whose owners may take over an unmarked object in one of Namespaces. Owners in
	// many namespaces can have one name, and none may take another's child.
	HomeOf func(client.Object) string
	// ValidName says which names a child can have. Default any DNS subdomain.
	ValidName func(name string) bool
	// Unwanted and Quiet are those of [watch.Options].
	Unwanted, Quiet bool
}

// Set is the children of kind T that one kind of owner has.
type Set[T client.Object] struct {
	Options
	owners  *watch.Owners
	kind    *watch.Kind
	empty   T
	label   string
	backoff repairBackoff
	orphans workqueue.TypedRateLimitingInterface[orphan]

	scanning sync.Mutex
	// scanned has the namespaces, or "" for all, that have had their first search.
	scanned sets.Set[string]
}

// New adds a set to what the owners' controller watches.
func New[T client.Object](owners *watch.Owners, empty T, options Options) (_ *Set[T], err error) {
	if options.ValidName == nil {
		options.ValidName = func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
	}
	s := &Set[T]{Options: options, owners: owners, empty: empty, backoff: newRepairBackoff(clock.RealClock{}), scanned: sets.New[string]()}
	if s.label = strings.ToLower(owners.Kind.GroupKind().String()); len(s.label) > validation.DNS1123LabelMaxLength {
		s.label = hashedName(s.label, "")
	}
	s.kind, err = owners.Watch(empty, watch.Options{
		Selector: OwnerKindLabel + "=" + s.label, AlsoIn: options.Namespaces, Unwanted: options.Unwanted, Quiet: options.Quiet,
		Index: s.claimOf, SizeLimit: s.sizeLimit, OnChange: s.observe,
		// Each owner in a namespace reads those that claim no owner.
		Pack: func(found client.Object) bool { return parseClaim(s.claimOf(found)).Name != "" },
	})
	if err == nil && options.Remote && owners.Manager != nil {
		err = s.addCollector()
	}
	return s, err
}

// Recognizer returns the name that the found object would have if it were the owner's child, and whether
// it has that child's shape. Without one, a set finds only the children that it has labelled.
type Recognizer = func(owner, found client.Object, controlled bool) (name string, hasShape bool)

// Children are one owner's, for one reconcile.
type Children[T client.Object] struct {
	*Set[T]
	// Check, if set, may refuse any change to a child that exists. Its error is returned.
	Check     func(context.Context, T) error
	owner     client.Object
	record    *watch.Owner
	recognize Recognizer
	// remote are the other namespaces in which this owner's children count.
	remote []string
	// listed is nil until List has run, and again after each write.
	listed []T
}

// Of returns an owner's children, and requeues that owner from now on when one changes.
func (s *Set[T]) Of(owner client.Object, recognize Recognizer) *Children[T] {
	return &Children[T]{Set: s, owner: owner, record: s.owners.Track(owner), recognize: recognize, remote: slices.Clip(s.Namespaces)}
}

// MayWriteIn reports whether the owner can get a new child in the namespace.
func (c *Children[T]) MayWriteIn(namespace string) bool {
	return c.owner.GetNamespace() == "" || c.owner.GetNamespace() == namespace || slices.Contains(c.Namespaces, namespace)
}

// Anyone can give an object our label. So the cache holds it whole only up to a size, and the limit is low unless
// it is marked as a child. A real one has about 5 KiB, and a policy for 500 contributors 400.
func (s *Set[T]) sizeLimit(found client.Object) int {
	switch {
	case s.claimOf(found) == "":
		return 0
	case IsMarked(found) && (len(found.GetOwnerReferences()) > 0 || slices.Contains(s.Namespaces, found.GetNamespace())):
		return 1 << 20
	}
	return 64 << 10
}

// observe requeues the owners that a changed object may belong to.
func (s *Set[T]) observe(before, after client.Object) {
	for _, found := range []client.Object{before, after} {
		if found == nil || s.kind.IndexOf(found) == "" {
			continue
		}
		owner, isNews := parseClaim(s.kind.IndexOf(found)), true
		if owner.Name != "" {
			s.owners.Each(owner, func(record *watch.Owner, _ client.Object) {
				watch.Edit(record, s, func(k *known) { isNews = k.observe(before, after) })
			})
		}
		if isNews {
			s.owners.Requeue(owner)
		}
		if found == after && s.orphans != nil && isRemote(owner, found) && s.owners.Lacks(owner) {
			s.orphans.Add(orphan{owner, client.ObjectKeyFromObject(found)})
		}
	}
}

// CachedOwner returns the name of the owner that an object in the cache claims, or else "".
func (s *Set[T]) CachedOwner(key client.ObjectKey) string {
	if found := s.kind.Cached(key); found != nil {
		return parseClaim(s.kind.IndexOf(found)).Name
	}
	return ""
}
