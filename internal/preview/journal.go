package preview

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/routing/fielddiff"
)

const (
	verbCreate = "create"
	verbChange = "change"
	verbDelete = "delete"
)

// change is the sum of the writes to one object.
type change struct {
	verb, kind, name string
	diff             []difference
	// pods says what becomes of running pods, if anything.
	pods string
	// waits marks a deletion that follows only once the new route is accepted.
	waits bool
}

type journalKey struct{}

// journal holds the writes of one owner's reconcile, whose context carries it.
type journal struct{ entries []entry }

type entry struct {
	id     objectID
	status bool
	// before is nil for a creation, and after for a deletion.
	before, after *unstructured.Unstructured
}

// record adds a write, or folds it into the last one to the same object.
func (j *journal) record(write entry) {
	i := slices.IndexFunc(j.entries, func(e entry) bool { return e.id == write.id && e.status == write.status && e.after != nil })
	if i >= 0 {
		j.entries[i].after = write.after
	} else if write.id.kind.Kind != "Event" { // warnings are reported as such, also those whose Event is stored already
		j.entries = append(j.entries, write)
	}
}

// edited reports whether more than the status of the object was written.
func (j *journal) edited(uid types.UID) bool {
	return slices.ContainsFunc(j.entries, func(e entry) bool { return !e.status && e.after != nil && e.after.GetUID() == uid })
}

// net returns the changes in the order of the writes, and the names of the status fields that changed.
// The namespace is the owner's.
func (j *journal) net(namespace string) (changes []change, status []string) {
	for _, e := range j.entries {
		object := cmp.Or(e.after, e.before)
		if object == nil {
			continue
		}
		if e.status {
			status = changedMembers(e.before.Object["status"], e.after.Object["status"])
			continue
		}
		c := change{verb: verbChange, kind: object.GetKind(), name: relativeName(namespace, object.GetNamespace(), object.GetName()), pods: effectOnPods(e.before, e.after)}
		switch {
		case e.before == nil:
			c.verb, c.diff = verbCreate, compare(map[string]any{"metadata": map[string]any{}, "spec": map[string]any{}}, content(e.after, "ownerReferences"))
			c.diff = slices.DeleteFunc(c.diff, func(d difference) bool { return d.after == nil })
		case e.after == nil:
			c.verb = verbDelete
		default:
			c.diff = compare(content(e.before), content(e.after))
		}
		if c.verb != verbChange || len(c.diff) > 0 {
			changes = append(changes, c)
		}
	}
	return changes, status
}

// relativeName gives an object outside its owner's namespace as "namespace/name".
func relativeName(ownerNamespace, namespace, name string) string {
	if namespace == "" || namespace == ownerNamespace {
		return name
	}
	return namespace + "/" + name
}

// content is a copy of the object without its identity, its status and what the server fills in.
func content(object *unstructured.Unstructured, moreMetadata ...string) map[string]any {
	shown := object.DeepCopy().Object
	maps.DeleteFunc(shown, func(key string, _ any) bool { return key == "apiVersion" || key == "kind" || key == "status" })
	for _, key := range append(moreMetadata, "name", "namespace", "uid", "creationTimestamp", "generation", "resourceVersion") {
		unstructured.RemoveNestedField(shown, "metadata", key)
	}
	if isWorkload(object) {
		template, _, _ := unstructured.NestedFieldNoCopy(shown, "spec", "template")
		dropDefaults("", template)
	}
	return shown
}

func changedMembers(before, after any) []string {
	old, _ := before.(members)
	written, _ := after.(members)
	return slices.DeleteFunc(sets.List(sets.KeySet(old).Union(sets.KeySet(written))), func(key string) bool { return reflect.DeepEqual(old[key], written[key]) })
}

// difference is one field that differs. A side that lacks the field is nil.
type difference struct {
	path          string
	before, after any
}

// compare returns the differences between two decoded JSON values, sorted by key.
func compare(before, after any) (found []difference) {
	fielddiff.Walk("", before, after, func(path string, before, after any) { found = append(found, difference{path, before, after}) })
	return found
}
