package faults_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// history follows every write to the tests' namespaces in etcd's own order, so it passes through each
// state that the cluster had, however briefly.
type history struct {
	mutex    sync.Mutex
	revision int64
	byKey    map[string]object
	byUID    map[types.UID]object
	// allowances counts the pods that each owner may yet lose without an edit of the pod's spec.
	allowances map[types.UID]int
	violations []string
}

func newHistory() *history {
	return &history{byKey: map[string]object{}, byUID: map[types.UID]object{}, allowances: map[types.UID]int{}}
}

func (h *history) add(change cluster.Change) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.revision = change.Revision; !strings.Contains(change.Key, "/"+namespacePrefix) {
		return
	}
	after, err := change.Object()
	if err != nil {
		h.violate("%v", err)
		return
	}
	before := h.byKey[change.Key]
	switch {
	case after != nil:
		h.byKey[change.Key], h.byUID[after.GetUID()] = after, after
	case before != nil:
		delete(h.byKey, change.Key)
		delete(h.byUID, before.GetUID())
	default:
		return
	}
	h.judge(before, after)
}

func (h *history) violate(format string, args ...any) {
	h.violations = append(h.violations, fmt.Sprintf("at revision %d: ", h.revision)+fmt.Sprintf(format, args...))
}

// takeViolations also clears the allowances, since it is called with the cluster at rest.
func (h *history) takeViolations() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	taken := h.violations
	h.violations = nil
	clear(h.allowances)
	return taken
}

// catchUp returns once the history has every write that was made before the call.
func (h *history) catchUp(t *testing.T) {
	t.Helper()
	marker := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "marker-"}}
	harness.Create(t, marker)
	revision, err := strconv.ParseInt(marker.ResourceVersion, 10, 64)
	harness.Must(t, err)
	eventually(t, func() error {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		return harness.Expect(h.revision >= revision, "the history is at revision %d, not %d", h.revision, revision)
	})
}

// find returns copies of the objects that match.
func (h *history) find(matches func(object) bool) (found []object) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, o := range h.byUID {
		if matches(o) {
			found = append(found, o.DeepCopy())
		}
	}
	return found
}

func (h *history) parentOf(o object) object {
	if ref := metav1.GetControllerOf(o); ref != nil {
		return h.byUID[ref.UID]
	}
	return nil
}

// ownerOf climbs to the Kubeflow object. It returns nil if there is none, or if that is on its way
// out: the garbage collector and the namespace controller delete children in any order.
func (h *history) ownerOf(o object) object {
	for o != nil && ownerKindOf(o) == nil {
		o = h.parentOf(o)
	}
	if o == nil || o.GetDeletionTimestamp() != nil {
		return nil
	}
	if namespace := h.byKey["/registry/namespaces/"+o.GetNamespace()]; namespace == nil || namespace.GetDeletionTimestamp() != nil {
		return nil
	}
	return o
}

// family is what descends from one owner, by kind.
type family map[string][]object

func (h *history) familyOf(owner object) family {
	members := family{}
	for _, o := range h.byUID {
		if o != owner && !isForeign(o) && h.ownerOf(o) == owner {
			members[o.GetKind()] = append(members[o.GetKind()], o)
		}
	}
	return members
}

func (f family) routes() []object { return append(f["VirtualService"], f["HTTPRoute"]...) }
