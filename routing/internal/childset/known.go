package childset

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// The answer to a write stands in for a cache that lags for this long. After that, the API server is asked.
const answerLifetime = 2 * time.Second

// known is a set's note on an owner. It makes up for what the cache misses: a child that was just written,
// or that lacks our label. Without it, a second child would be created.
type known struct {
	children []record
	// searched is the UID of the owner, once its unlabelled children have been looked for.
	searched types.UID
	// ownerless is what that search found in the namespace, until the owner's next reconcile. Its owners share it.
	ownerless []candidate
	// childWasDeleted is set once a child has turned out to be gone.
	childWasDeleted bool
}

type record struct {
	key client.ObjectKey
	// version is the latest resourceVersion read or written. It is empty while a write's result is unknown.
	version string
	// answer is the result of our write, until the cache has it.
	answer *answer
	// created says that the event of its creation is no news, and rejected that this version is no child.
	created, rejected bool
	// left says that the child has left the cache since our write began, so the answer may be out of date.
	left bool
	// droppedByServer is a change that the API server accepted but did not store, as when a webhook undoes it.
	droppedByServer *change
}

type answer struct {
	object client.Object
	at     time.Time
}

// isReachedBy reports whether a cached copy is at least as new as the record.
func (r record) isReachedBy(cached client.Object) bool {
	if cached == nil {
		return false
	}
	known, knownErr := strconv.ParseUint(r.version, 10, 64)
	has, err := strconv.ParseUint(cached.GetResourceVersion(), 10, 64)
	return knownErr == nil && err == nil && has >= known
}

func (k *known) find(key client.ObjectKey) *record {
	if i := slices.IndexFunc(k.children, func(r record) bool { return r.key == key }); i >= 0 {
		return &k.children[i]
	}
	return nil
}

// add records a child, unless more is known of it already.
func (k *known) add(key client.ObjectKey, version string) *record {
	if k.find(key) == nil {
		k.children = append(k.children, record{key: key, version: version})
	}
	return k.find(key)
}

// recordCached records the cached objects that claim an owner, and returns their number.
func (s *Set[T]) recordCached(owner *watch.Owner) int {
	cached := s.kind.Summaries(owner.Key.String())
	watch.Edit(owner, s, func(k *known) {
		for _, found := range cached {
			k.add(client.ObjectKeyFromObject(found), found.GetResourceVersion())
		}
	})
	return len(cached)
}

// observe takes an event of the cache, and reports whether it is news to the owner.
func (k *known) observe(before, after client.Object) bool {
	// A standby has no records, and has to know this too.
	k.childWasDeleted = k.childWasDeleted || after == nil
	r := k.find(client.ObjectKeyFromObject(cmp.Or(after, before)))
	if r == nil {
		return true
	}
	if after == nil || r.isReachedBy(after) {
		r.answer = nil
	}
	// The event may be handled before the answer to the create, while the version is still empty.
	isEcho := before == nil && r.created && (r.version == "" || r.version == after.GetResourceVersion())
	r.created, r.left = false, after == nil
	return !isEcho
}

func (c *Children[T]) edit(change func(*known)) { watch.Edit(c.record, c.Set, change) }

// editChild returns the record as it is afterwards.
func (c *Children[T]) editChild(key client.ObjectKey, change func(*record)) (result record) {
	c.edit(func(k *known) {
		r := k.add(key, "")
		change(r)
		result = *r
	})
	return result
}

// beginWrite forgets the child's version, since a write can succeed and still report failure.
func (c *Children[T]) beginWrite(key client.ObjectKey, creates bool) {
	c.listed = nil
	c.editChild(key, func(r *record) { *r = record{key: key, created: creates, droppedByServer: r.droppedByServer} })
}

func (c *Children[T]) endWrite(stored T) {
	stored.SetManagedFields(nil) // as in the cache
	key := client.ObjectKeyFromObject(stored)
	c.editChild(key, func(r *record) {
		// A client's dry run stores nothing, and returns no version.
		r.version = stored.GetResourceVersion()
		if r.version != "" && !r.left && !r.isReachedBy(c.kind.Cached(key)) {
			r.answer = &answer{stored, time.Now()}
		}
	})
}
