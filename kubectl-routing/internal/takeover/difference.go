package takeover

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// step is one level of a path: a field, or the item of a list whose mergeKey has a value.
type step struct {
	field    string
	mergeKey string
	value    any
	// index is the item's position in our list.
	index int
}

type fieldPath []step

var plainField = regexp.MustCompile(`^[\w-]+$`)

func (p fieldPath) String() string {
	var text strings.Builder
	for _, s := range p {
		switch {
		case s.mergeKey != "":
			fmt.Fprintf(&text, "[%v]", s.value)
		case plainField.MatchString(s.field):
			text.WriteString("." + s.field)
		default:
			text.WriteString("[" + s.field + "]")
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func (p fieldPath) with(s step) fieldPath { return append(slices.Clip(p), s) }

// difference is a live value that the apply would replace or remove. A side that lacks the field is nil.
type difference struct {
	path       fieldPath
	live, ours any
	// isItem says that live is one item, which our list at the path lacks.
	isItem bool
}

func (d difference) String() string {
	switch {
	case d.isItem:
		return fmt.Sprintf("%s has %s, and the site does not", d.path, compact(d.live))
	case d.live == nil:
		return fmt.Sprintf("%s is not set, and the site sets it to %s", d.path, compact(d.ours))
	case d.ours == nil:
		return fmt.Sprintf("%s is %.400s, and the site does not set it", d.path, compact(d.live))
	}
	return fmt.Sprintf("%s is %.400s, and the site sets it to %.400s", d.path, compact(d.live), compact(d.ours))
}

func compact(value any) string {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text)
}

// mergeKeys are those of Kubernetes' strategic merge patches, and those of a CRD, by the list's field.
var mergeKeys = map[string]string{
	"containers": "name", "initContainers": "name", "volumes": "name", "env": "name", "webhooks": "name", "volumeMounts": "mountPath",
	"versions": "name", "additionalPrinterColumns": "name",
}

// comparison finds what one live object would lose.
type comparison struct{ kind, name string }

// values leaves out the differences that are known to be harmless.
func (c comparison) values(path fieldPath, live, ours any) []difference {
	d := difference{path: path, live: live, ours: ours}
	liveFields, isObject := live.(fields)
	ourFields, oursIsObject := ours.(fields)
	if len(liveFields) == 0 && isObject && oursIsObject {
		return c.objects(path, nil, ourFields) // empty resources are harmless, but say that there is no limit
	}
	if reflect.DeepEqual(live, ours) || c.isHarmless(d) {
		return nil
	}
	liveItems, isList := live.([]any)
	ourItems, _ := ours.([]any)
	switch {
	case isObject && len(liveFields) == 0 && ours == nil:
		// It can have a meaning, as emptyDir has. The harmless ones are listed.
	case len(path) > 1 && path[len(path)-2].field == "properties" && (live == nil || ours == nil):
		// A schema's field is one difference, and the rules of a new one restrict no existing object.
		if live == nil {
			return nil
		}
	case isObject || live == nil && oursIsObject:
		return c.objects(path, liveFields, ourFields)
	case isList:
		return c.lists(path, liveItems, ourItems)
	case live == nil && !c.matches(absenceMatters, d):
		return nil
	}
	return []difference{d}
}

func (c comparison) objects(path fieldPath, live, ours fields) (found []difference) {
	both := fields{}
	maps.Copy(both, live)
	maps.Copy(both, ours)
	for _, field := range slices.Sorted(maps.Keys(both)) {
		found = append(found, c.values(path.with(step{field: field}), live[field], ours[field])...)
	}
	return found
}

func (c comparison) lists(path fieldPath, live, ours []any) (found []difference) {
	field := path[len(path)-1].field
	mergeKey := mergeKeys[field]
	switch {
	case field == "ports" && c.kind == "Service":
		mergeKey = "port"
	case field == "ports" && c.kind == "Deployment":
		mergeKey = "containerPort"
	}
	isSame := func(a, b any) bool { return len(c.values(path.with(step{mergeKey: "index", value: ""}), a, b)) == 0 }
	switch {
	case mergeKey != "":
		for _, item := range live {
			found = append(found, c.item(path, mergeKey, item, ours)...)
		}
	case field == "rules" && c.kind == "ClusterRole" && tenantRole.MatchString(c.name) && len(lostRules(ours, live)) > 0:
		found = []difference{{path: path, live: live, ours: ours}} // users must not get back what the site took from them
	case field == "rules" && strings.HasSuffix(c.kind, "Role"):
		for _, rule := range lostRules(live, ours) {
			found = append(found, difference{path: path, live: rule, ours: ours, isItem: true})
		}
	case field == "subjects" || field == "dnsNames" || field == "envFrom":
		for _, item := range live {
			if !slices.ContainsFunc(ours, func(other any) bool { return isSame(item, other) }) {
				found = append(found, difference{path: path, live: item, ours: ours, isItem: true})
			}
		}
	case len(ours) == 0 && len(live) > 0:
		found = []difference{{path: path, live: live}}
	case !slices.EqualFunc(live, ours, isSame):
		found = []difference{{path: path, live: live, ours: ours}}
	}
	return found
}

func (c comparison) item(list fieldPath, mergeKey string, live any, ours []any) []difference {
	keyOf := func(item any) any {
		object, _ := item.(fields)
		return object[mergeKey]
	}
	at := slices.IndexFunc(ours, func(other any) bool { return keyOf(other) == keyOf(live) })
	path := list.with(step{mergeKey: mergeKey, value: keyOf(live), index: at})
	if at >= 0 {
		return c.values(path, live, ours[at])
	}
	if keyOf(live) == "kube-rbac-proxy" {
		return c.values(path, live, nil) // only Kubeflow's own values in it are harmless
	}
	if d := (difference{path: path, live: live}); !c.isHarmless(d) {
		return []difference{d}
	}
	return nil
}
