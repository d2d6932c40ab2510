package watch

import (
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A reconcile can begin before the event of its owner's creation is handled, or end after that of its
// deletion. So the record of an owner that is not cached is kept for this long.
var uncachedLifetime = time.Minute

// Owner is the record of one owner. It goes when the owner does, with every note on it.
type Owner struct {
	Key client.ObjectKey

	// cached and tracked are guarded by the mutex of [Owners]. tracked is the UID that was last reconciled.
	cached  client.Object
	tracked types.UID

	mutex sync.Mutex
	notes []note
}

type note struct{ writer, value any }

// Edit changes the note that one writer keeps on the owner, which starts as the zero value.
func Edit[T any](owner *Owner, writer any, change func(*T)) {
	owner.mutex.Lock()
	defer owner.mutex.Unlock()
	i := slices.IndexFunc(owner.notes, func(n note) bool { return n.writer == writer })
	if i < 0 {
		i, owner.notes = len(owner.notes), append(owner.notes, note{writer, new(T)})
	}
	change(owner.notes[i].value.(*T)) //nolint:forcetypeassert // each writer has one type
}

// Track returns the record of an owner that is being reconciled, which is requeued from now on. The others
// are not, since the controller's predicates may exclude them.
func (o *Owners) Track(owner client.Object) *Owner {
	key := client.ObjectKeyFromObject(owner)
	if o.Manager == nil {
		return &Owner{Key: key}
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	record := o.records[key.Namespace][key.Name]
	if record == nil {
		record = o.insert(key)
		o.expire(record)
	}
	record.tracked = owner.GetUID()
	return record
}

// Each calls visit with the record and the cached object of one owner, of those in a namespace if the key has
// no name, or of all. The object is nil if the cache lacks it.
func (o *Owners) Each(key client.ObjectKey, visit func(record *Owner, cached client.Object)) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch {
	case key.Name != "":
		if record := o.records[key.Namespace][key.Name]; record != nil {
			visit(record, record.cached)
		}
	case key.Namespace != metav1.NamespaceAll:
		for _, record := range o.records[key.Namespace] {
			visit(record, record.cached)
		}
	default:
		for _, byName := range o.records {
			for _, record := range byName {
				visit(record, record.cached)
			}
		}
	}
}

// Lacks reports whether the owner would be in the manager's cache if it existed, and is not.
func (o *Owners) Lacks(key client.ObjectKey) bool {
	lacks := o.namespaces == nil || slices.Contains(o.namespaces, key.Namespace)
	o.Each(key, func(_ *Owner, cached client.Object) { lacks = lacks && cached == nil })
	return lacks
}

func (o *Owners) observe(before, after client.Object, _ bool) {
	// After a broken watch, an owner that was deleted and created again arrives as an update.
	if before != nil && (after == nil || after.GetUID() != before.GetUID()) {
		o.observeDeletion(before)
	}
	if after != nil {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.insert(client.ObjectKeyFromObject(after)).cached = after
	}
}

func (o *Owners) observeDeletion(owner client.Object) {
	o.mutex.Lock()
	record := o.insert(client.ObjectKeyFromObject(owner))
	record.cached = nil
	if record.tracked == "" || record.tracked == owner.GetUID() {
		o.remove(record)
	} else {
		o.expire(record) // its successor is being reconciled already
	}
	o.mutex.Unlock()
	for _, deleted := range o.OnDelete {
		deleted(record)
	}
}

func (o *Owners) insert(key client.ObjectKey) *Owner {
	if o.records[key.Namespace] == nil {
		o.records[key.Namespace] = map[string]*Owner{}
	}
	if o.records[key.Namespace][key.Name] == nil {
		o.records[key.Namespace][key.Name] = &Owner{Key: key}
	}
	return o.records[key.Namespace][key.Name]
}

func (o *Owners) expire(record *Owner) {
	time.AfterFunc(uncachedLifetime, func() {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		if record.cached == nil && o.records[record.Key.Namespace][record.Key.Name] == record {
			o.remove(record)
		}
	})
}

func (o *Owners) remove(record *Owner) {
	delete(o.records[record.Key.Namespace], record.Key.Name)
	if len(o.records[record.Key.Namespace]) == 0 {
		delete(o.records, record.Key.Namespace)
	}
}

// Scope returns the namespace if the manager is limited to some, and otherwise "" for all.
func (o *Owners) Scope(namespace string) string {
	if o.namespaces == nil {
		return metav1.NamespaceAll
	}
	return namespace
}
