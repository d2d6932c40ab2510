// Package fielddiff names the fields in which two objects differ, for logs and dry runs.
package fielddiff

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Walk calls report for each field in which two decoded JSON values differ, in the order of their keys.
// The field's path starts with root, as in spec.volumes[name="data"].emptyDir. A side that lacks the field is nil.
func Walk(root string, before, after any, report func(path string, before, after any)) {
	oldMembers, wasObject := before.(map[string]any)
	newMembers, isObject := after.(map[string]any)
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	// Labels read best one to a line, also on an object that had none.
	splitByKey := strings.HasSuffix(root, "metadata.labels") || strings.HasSuffix(root, "metadata.annotations")
	switch {
	case wasObject && isObject || splitByKey:
		for _, key := range sets.List(sets.KeySet(oldMembers).Union(sets.KeySet(newMembers))) {
			Walk(memberPath(root, key), oldMembers[key], newMembers[key], report)
		}
	case wasList && isList:
		walkLists(root, oldItems, newItems, report)
	case !reflect.DeepEqual(before, after):
		report(root, before, after)
	}
}

// walkLists pairs items by name, so that an insertion is one line. It goes by position where
// items have no names of their own, or where their order changed.
func walkLists(path string, before, after []any, report func(path string, before, after any)) {
	oldNames, oldNamed := namesOf(before)
	newNames, newNamed := namesOf(after)
	if oldNamed && newNamed && slices.Equal(sharedWith(oldNames, newNames), sharedWith(newNames, oldNames)) {
		for _, name := range sets.List(sets.New(oldNames...).Insert(newNames...)) {
			Walk(path+"[name="+strconv.Quote(name)+"]", itemAt(before, slices.Index(oldNames, name)), itemAt(after, slices.Index(newNames, name)), report)
		}
		return
	}
	for i := range max(len(before), len(after)) {
		Walk(fmt.Sprintf("%s[%d]", path, i), itemAt(before, i), itemAt(after, i), report)
	}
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

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func memberPath(parent, key string) string {
	if !plainKey.MatchString(key) {
		return parent + "[" + strconv.Quote(key) + "]"
	}
	return strings.TrimPrefix(parent+"."+key, ".")
}
