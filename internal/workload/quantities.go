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

// spelledAs returns the canonical value with each quantity spelled as the equal one in the same
// place of live. So 1073741824 for 1Gi gives the hash that is stored, and restarts nothing.
func spelledAs(live, value jsonText) jsonText {
	return jsonText(appendRespelled(make([]byte, 0, len(value)), live, value, "", ""))
}

func appendRespelled(out []byte, live, value jsonText, parent, field string) []byte {
	switch {
	case value == live:
	case value[0] == '{':
		liveMembers := maps.Collect(live.members())
		out = append(out, '{')
		for key, member := range value.members() {
			out = append(append(out, key...), ':')
			out = append(appendRespelled(out, liveMembers[key], member, field, key.unquoted()), ',')
		}
		return closeWith(out, '}')
	case value[0] == '[':
		counterpart := counterpartsIn(live)
		out = append(out, '[')
		for i, item := range slices.Collect(value.items()) {
			out = append(appendRespelled(out, counterpart(item, i), item, parent, field), ',')
		}
		return closeWith(out, ']')
	case slices.Contains(quantityFields, field) || slices.Contains(quantityMaps, parent):
		if sameQuantity(live.unquoted(), value.unquoted()) {
			return append(out, live...)
		}
	}
	return append(out, value...)
}

// counterpartsIn matches by name where items have one, since a webhook may have added a container. An
// item without a counterpart gets "".
func counterpartsIn(list jsonText) func(item jsonText, at int) jsonText {
	items := slices.Collect(list.items())
	named := map[string]jsonText{}
	for _, item := range slices.Backward(items) {
		named[nameOf(item)] = item
	}
	return func(item jsonText, at int) jsonText {
		switch name := nameOf(item); {
		case name != "":
			return named[name]
		case at < len(items):
			return items[at]
		}
		return ""
	}
}

func nameOf(item jsonText) string {
	members := item.inside('{')
	return members.skipTo(`"name"`).unquoted()
}

func sameQuantity(a, b string) bool {
	first, firstErr := resource.ParseQuantity(a)
	second, secondErr := resource.ParseQuantity(b)
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}
