package owned

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ledger remembers the names of each owner's children. The cache alone would miss a child that was
// just written or that lacks our label, and a second one would be created. So a name leaves the
// ledger only when the API server confirms that it is gone, or with its owner.
type ledger struct {
	mutex sync.Mutex
	// Most owners have one child of a kind, for which a map would take ten times the memory.
	owners map[types.UID][]entry
}

type childKey struct {
	owner types.UID
	name  string
}

type entry struct {
	name string
	uid  types.UID
	// version is the newest resourceVersion seen.
	version string
	// inDoubt is set while the result of a write is unknown.
	inDoubt bool
	// created is the resourceVersion that our own create returned.
	created string
	// undone identifies a change that the server accepted and then left out of what it stored.
	undone string
}

// newerThan reports whether the API server must be asked in place of this cached copy.
func (e entry) newerThan(cached client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(e.version, cached.GetResourceVersion())
	return e.inDoubt || err != nil || order > 0
}

func (l *ledger) childrenOf(owner types.UID) []entry {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.owners[owner])
}

func (l *ledger) get(owner types.UID, name string) entry {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if i := slices.IndexFunc(l.owners[owner], named(name)); i >= 0 {
		return l.owners[owner][i]
	}
	return entry{}
}

func named(name string) func(entry) bool { return func(e entry) bool { return e.name == name } }

func (l *ledger) hadUID(owner types.UID, child client.Object) bool {
	return l.get(owner, child.GetName()).uid == child.GetUID()
}

func (l *ledger) edit(owner types.UID, name string, change func(*entry)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.owners == nil {
		l.owners = map[types.UID][]entry{}
	}
	i := slices.IndexFunc(l.owners[owner], named(name))
	if i < 0 {
		i, l.owners[owner] = len(l.owners[owner]), append(l.owners[owner], entry{name: name})
	}
	change(&l.owners[owner][i])
}

// heardOf records a child from a watch or list, which may be older than what is known.
func (l *ledger) heardOf(owner types.UID, child client.Object) {
	l.edit(owner, child.GetName(), func(e *entry) {
		if e.version == "" || !e.newerThan(child) {
			e.uid, e.version = child.GetUID(), child.GetResourceVersion()
		}
	})
}

// saw records a child as the API server has just returned it.
func (l *ledger) saw(owner types.UID, child client.Object) {
	l.edit(owner, child.GetName(), func(e *entry) {
		e.uid, e.version, e.inDoubt = child.GetUID(), child.GetResourceVersion(), false
	})
}

// made records a child that has just been created, and whose first event is therefore no news.
func (l *ledger) made(owner types.UID, child client.Object) {
	l.saw(owner, child)
	l.edit(owner, child.GetName(), func(e *entry) { e.created = child.GetResourceVersion() })
}

// doubt precedes every write, because a write can succeed and still report failure.
func (l *ledger) doubt(owner types.UID, name string) {
	l.edit(owner, name, func(e *entry) { e.inDoubt = true })
}

func (l *ledger) forget(owner types.UID, name string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if left := slices.DeleteFunc(l.owners[owner], named(name)); len(left) > 0 {
		l.owners[owner] = left
	} else {
		delete(l.owners, owner)
	}
}
