// Package mesh says what Istio's objects do to a request, and names whatever else in them might matter.
// It has no client.
package mesh

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
)

// OtherFields returns the fields that a message sets besides the known ones, as YAML spells them.
func OtherFields(message proto.Message, known ...string) (others []string) {
	for field := range message.ProtoReflect().Range {
		if !slices.Contains(known, field.JSONName()) {
			others = append(others, field.JSONName())
		}
	}
	slices.Sort(others)
	return others
}

func otherKeys(object map[string]any, known ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(key string) bool { return slices.Contains(known, key) })
}

// IsExported reports whether an object in one namespace is visible to a proxy in another. An empty list means everywhere.
func IsExported(exportTo []string, from, to string) bool {
	return len(exportTo) == 0 || slices.ContainsFunc(exportTo, func(entry string) bool {
		return entry == "*" || entry == to || entry == "." && from == to
	})
}
