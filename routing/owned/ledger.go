package owned

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ledger remembers the names of each owner's children. The cache alone would miss a child that was
// just written or that lacks our label, and a second one would be created. So a name leaves the
// ledger only when the API server confirms that it is gone, or with its owner.
type ledger struct {
	mutex  sync.Mutex
	owners map[types.UID]map[string]entry
}

type entry struct {
	uid types.UID
	// version is the newest resourceVersion seen.
	version string
	// inDoubt is set while the result of a write is unknown.
	inDoubt bool
	// undone identifies a change that the server accepted and then left out of what it stored.
	undone string
}

// newerThan reports whether the API server must be asked in place of this cached copy.
func (e entry) newerThan(cached client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(e.version, cached.GetResourceVersion())
	return e.inDoubt || err != nil || order > 0
}

func (l *ledger) childrenOf(owner types.UID) map[string]entry {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return maps.Clone(l.owners[owner])
}

func (l *ledger) get(owner types.UID, name string) entry {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.owners[owner][name]
}

func (l *ledger) hadUID(owner types.UID, child client.Object) bool {
	return l.get(owner, child.GetName()).uid == child.GetUID()
}

func (l *ledger) edit(owner types.UID, name string, change func(*entry)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.owners == nil {
		l.owners = map[types.UID]map[string]entry{}
	}
	if l.owners[owner] == nil {
		l.owners[owner] = map[string]entry{}
	}
	edited := l.owners[owner][name]
	change(&edited)
	l.owners[owner][name] = edited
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

// doubt precedes every write, because a write can succeed and still report failure.
func (l *ledger) doubt(owner types.UID, name string) {
	l.edit(owner, name, func(e *entry) { e.inDoubt = true })
}

func (l *ledger) forget(owner types.UID, name string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if delete(l.owners[owner], name); len(l.owners[owner]) == 0 {
		delete(l.owners, owner)
	}
}
