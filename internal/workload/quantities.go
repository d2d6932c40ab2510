package workload

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// A pod spec has quantities in these fields, and in each member of these maps. Elsewhere, as in a
// variable, another spelling is another value.
var (
	quantityFields = []string{"sizeLimit", "divisor"}
	quantityMaps   = []string{"limits", "requests", "overhead"}
)

// spelledAs returns a copy of the plain value in which each quantity is spelled as the equal one in
// the same place of live. So 1073741824 for 1Gi gives the hash that is stored, and restarts nothing.
func spelledAs(live, value any) any { return respell(live, value, "", "") }

func respell(live, value any, parent, field string) any {
	switch value := value.(type) {
	case map[string]any:
		liveMembers, _ := live.(map[string]any)
		members := maps.Clone(value)
		for key, member := range value {
			members[key] = respell(liveMembers[key], member, field, key)
		}
		return members
	case []any:
		liveItems, _ := live.([]any)
		items := slices.Clone(value)
		for i, item := range value {
			items[i] = respell(matchingItem(liveItems, item, i), item, parent, field)
		}
		return items
	case string:
		if text, _ := live.(string); text != value && (slices.Contains(quantityFields, field) || slices.Contains(quantityMaps, parent)) && sameQuantity(text, value) {
			return text
		}
	}
	return value
}

// matchingItem matches by name where items have one, since a webhook may have added a container.
func matchingItem(live []any, item any, at int) any {
	nameOf := func(item any) string {
		members, _ := item.(map[string]any)
		name, _ := members["name"].(string)
		return name
	}
	if name := nameOf(item); name != "" {
		at = slices.IndexFunc(live, func(other any) bool { return nameOf(other) == name })
	}
	if at < 0 || at >= len(live) {
		return nil
	}
	return live[at]
}

func sameQuantity(a, b string) bool {
	first, firstErr := resource.ParseQuantity(a)
	second, secondErr := resource.ParseQuantity(b)
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}
