package preview

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/routing/fielddiff"
)

// difference is one field that differs. A side that lacks the field is nil.
type difference struct {
	path          string
	before, after any
}

// compare returns the differences between two decoded JSON values, sorted by key.
func compare(root string, before, after any) (found []difference) {
	fielddiff.Walk(root, before, after, func(path string, before, after any) {
		found = append(found, difference{path, before, after})
	})
	return found
}

func keysOf(a, b map[string]any) []string { return sets.List(sets.KeySet(a).Union(sets.KeySet(b))) }
