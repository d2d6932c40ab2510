package preview

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// difference is one field that differs. A side that lacks the field is nil.
type difference struct {
	path          string
	before, after any
}

// compare returns the differences between two decoded JSON values, sorted by key.
func compare(path string, before, after any) []difference {
	var found []difference
	oldMembers, wasObject := before.(map[string]any)
	newMembers, isObject := after.(map[string]any)
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	// Labels read best one to a line, also on an object that had none.
	splitByKey := strings.HasSuffix(path, "metadata.labels") || strings.HasSuffix(path, "metadata.annotations")
	switch {
	case wasObject && isObject || splitByKey:
		for _, key := range keysOf(oldMembers, newMembers) {
			found = append(found, compare(memberPath(path, key), oldMembers[key], newMembers[key])...)
		}
	case wasList && isList:
		found = compareLists(path, oldItems, newItems)
	case !reflect.DeepEqual(before, after):
		found = []difference{{path, before, after}}
	}
	return found
}

// compareLists pairs items by name, so that an insertion is one line. It goes by position where
// items have no names of their own, or where their order changed.
func compareLists(path string, before, after []any) (found []difference) {
	oldNames, oldNamed := namesOf(before)
	newNames, newNamed := namesOf(after)
	if oldNamed && newNamed && slices.Equal(sharedWith(oldNames, newNames), sharedWith(newNames, oldNames)) {
		for _, name := range sets.List(sets.New(oldNames...).Insert(newNames...)) {
			found = append(found, compare(path+"[name="+strconv.Quote(name)+"]",
				itemAt(before, slices.Index(oldNames, name)), itemAt(after, slices.Index(newNames, name)))...)
		}
		return found
	}
	for i := range max(len(before), len(after)) {
		found = append(found, compare(fmt.Sprintf("%s[%d]", path, i), itemAt(before, i), itemAt(after, i))...)
	}
	return found
}

func namesOf(items []any) (names []string, allDistinct bool) {
	for _, item := range items {
		members, _ := item.(map[string]any)
		name, _ := members["name"].(string)
		if name == "" || slices.Contains(names, name) {
			return nil, false
		}
		names = append(names, name)
	}
	return names, true
}

func sharedWith(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(others, name) })
}

func itemAt(items []any, i int) any {
	if i < 0 || i >= len(items) {
		return nil
	}
	return items[i]
}

func keysOf(a, b map[string]any) []string { return sets.List(sets.KeySet(a).Union(sets.KeySet(b))) }

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func memberPath(parent, key string) string {
	if !plainKey.MatchString(key) {
		return parent + "[" + strconv.Quote(key) + "]"
	}
	return strings.TrimPrefix(parent+"."+key, ".")
}
