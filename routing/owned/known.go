package owned

import (
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// knownChildren makes up for what the cache misses: a child that was just written, or that lacks our
// label. Without it, a second child would be created.
type knownChildren struct {
	mutex   sync.Mutex
	byOwner map[client.ObjectKey]*ownerRecord
}

type ownerRecord struct {
	children []childRecord
	// searched is the UID of the owner, once its unlabelled children have been looked for.
	searched types.UID
	// childWasDeleted is set once a child has turned out to be gone.
	childWasDeleted bool
}

type childRecord struct {
	key client.ObjectKey
	// version is the latest resourceVersion read or written. It is empty while a write's result is unknown.
	version string
	// droppedByServer is a change that the API server accepted but did not store, as when a webhook undoes it.
	droppedByServer change
}

// cacheIsCurrent reports whether the cached copy is at least as new as the record.
func (r childRecord) cacheIsCurrent(cached client.Object) bool {
	known, knownErr := strconv.ParseUint(r.version, 10, 64)
	has, err := strconv.ParseUint(cached.GetResourceVersion(), 10, 64)
	return knownErr == nil && err == nil && has >= known
}

func (r *ownerRecord) child(key client.ObjectKey) *childRecord {
	i := slices.IndexFunc(r.children, func(child childRecord) bool { return child.key == key })
	if i < 0 {
		i, r.children = len(r.children), append(r.children, childRecord{key: key})
	}
	return &r.children[i]
}

// add records a child, unless more is known of it already.
func (r *ownerRecord) add(key client.ObjectKey, version string) {
	if !slices.ContainsFunc(r.children, func(child childRecord) bool { return child.key == key }) {
		r.child(key).version = version
	}
}

func (r *ownerRecord) remove(key client.ObjectKey) {
	r.children = slices.DeleteFunc(r.children, func(child childRecord) bool { return child.key == key })
}

// edit changes an owner's record, and returns a copy of the result.
func (k *knownChildren) edit(owner client.ObjectKey, change func(*ownerRecord)) ownerRecord {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.byOwner[owner] == nil {
		k.byOwner[owner] = &ownerRecord{}
	}
	change(k.byOwner[owner])
	result := *k.byOwner[owner]
	result.children = slices.Clone(result.children)
	return result
}

func (k *knownChildren) of(owner client.Object) *ownerRecord {
	return new(k.edit(client.ObjectKeyFromObject(owner), func(*ownerRecord) {}))
}

func (k *knownChildren) setVersion(owner, child client.Object, version string) {
	k.edit(client.ObjectKeyFromObject(owner), func(r *ownerRecord) { r.child(client.ObjectKeyFromObject(child)).version = version })
}

// forget returns what was known.
func (k *knownChildren) forget(owner client.ObjectKey) (children []childRecord) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if record := k.byOwner[owner]; record != nil {
		children = record.children
	}
	delete(k.byOwner, owner)
	return children
}
