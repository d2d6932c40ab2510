package preview

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	// fields has a line for each old value, after "-", and for each new one, after "+".
	fields []string
	// pods says what becomes of running pods, if anything.
	pods string
	// waits marks a deletion that follows only once the new route is accepted.
	waits bool
}

type journalKey struct{}

// journal holds the writes of one owner's reconcile, whose context carries it.
type journal []write

// write has no before for a creation, and no after for a deletion.
type write struct {
	id            objectID
	before, after *unstructured.Unstructured
}

// record adds a write, or folds it into the last one to the same object.
func (j *journal) record(next write) {
	i := slices.IndexFunc(*j, func(w write) bool { return w.id == next.id && w.after != nil })
	if i >= 0 {
		(*j)[i].after = next.after
	} else if next.id.kind.Kind != "Event" { // warnings are reported as such, also those whose Event is stored already
		*j = append(*j, next)
	}
}

// net returns the changes in the order of the writes, and the names of the status fields that changed.
// The namespace is the owner's.
func (j *journal) net(namespace string) (changes []change, status []string) {
	for _, w := range *j {
		c := change{kind: w.id.kind.Kind, name: relativeName(namespace, w.id.key.Namespace, w.id.key.Name), pods: effectOnPods(w.before, w.after)}
		switch {
		case w.before == nil && w.after == nil:
			continue
		case w.before == nil:
			created := content(w.after)
			unstructured.RemoveNestedField(created, "metadata", "ownerReferences")
			c.verb, c.fields = verbCreate, fieldLines(members{"metadata": members{}, "spec": members{}}, created)
			c.fields = slices.DeleteFunc(c.fields, func(line string) bool { return line[0] == '-' })
		case w.after == nil:
			c.verb = verbDelete
		default:
			c.verb, c.fields = verbChange, fieldLines(content(w.before), content(w.after))
			status = append(status, changedMembers(w.before.Object["status"], w.after.Object["status"])...)
		}
		if c.verb != verbChange || len(c.fields) > 0 {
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
func content(object *unstructured.Unstructured) members {
	shown := object.DeepCopy().Object
	maps.DeleteFunc(shown, func(key string, _ any) bool { return key == "apiVersion" || key == "kind" || key == "status" })
	for _, key := range []string{"name", "namespace", "uid", "creationTimestamp", "generation", "resourceVersion"} {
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

// fieldLines compares two decoded JSON values.
func fieldLines(before, after any) (lines []string) {
	add := func(sign, path string, value any) {
		if value != nil {
			text, _ := json.Marshal(value) // it was decoded from JSON
			lines = append(lines, fmt.Sprintf("%s %s: %s", sign, path, text))
		}
	}
	fielddiff.Walk("", before, after, func(path string, before, after any) {
		add("-", path, before)
		add("+", path, after)
	})
	return lines
}
