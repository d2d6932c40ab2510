package guard

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// admitsMore reports whether the stored policy may allow a request that the desired one denies. If it cannot
// tell, it returns true.
func admitsMore(stored, desired *unstructured.Unstructured) bool {
	have, want := policy{stored}, policy{desired}
	if have.action() != allow || have.isDryRun() || !slices.Equal(have.targets(), want.targets()) || !reflect.DeepEqual(have.selector(), want.selector()) {
		return true
	}
	return !eachWithinOne(have.rules(), want.rules(), ruleWithin)
}

func eachWithinOne(narrow, wide []any, within func(narrow, wide any) bool) bool {
	if reflect.DeepEqual(narrow, wide) {
		return true
	}
	// Most items have an equal one. Finding that by its text keeps the work linear.
	texts := sets.New[string]()
	for _, item := range wide {
		texts.Insert(textOf(item))
	}
	return !slices.ContainsFunc(narrow, func(item any) bool {
		return !texts.Has(textOf(item)) && !slices.ContainsFunc(wide, func(other any) bool { return within(item, other) })
	})
}

// textOf is the same only for equal data.
func textOf(data any) string {
	text, _ := json.Marshal(data) //nolint:errchkjson // it was decoded from JSON, or built of strings
	return string(text)
}

// ruleWithin reports whether the wide rule matches every request that the narrow one does. A rule
// matches if one of its sources, one of its operations and all of its conditions do.
func ruleWithin(narrow, wide any) bool {
	for key, wanted := range untyped.Field[map[string]any](wide) {
		have, want := untyped.Field[[]any](narrow, key), untyped.Field[[]any](wanted)
		var within bool
		switch key {
		case "from", "to":
			within = len(want) == 0 || len(have) > 0 && eachWithinOne(have, want, fieldsWithin)
		case "when":
			within = eachWithinOne(want, have, func(wide, narrow any) bool { return fieldsWithin(narrow, wide) })
		default:
			within = reflect.DeepEqual(untyped.Field[any](narrow, key), wanted)
		}
		if !within {
			return false
		}
	}
	return true
}

// fieldsWithin compares two sources, operations or conditions, all of whose fields must match. Each
// lists the values that it takes or, if its name starts with "not", those that it refuses.
func fieldsWithin(narrow, wide any) bool {
	for key, wanted := range untyped.Field[map[string]any](wide) {
		has := untyped.Field[any](narrow, key)
		within := reflect.DeepEqual(has, wanted)
		switch want := wanted.(type) {
		case map[string]any:
			within = fieldsWithin(has, want)
		case []any:
			if have := untyped.Field[[]any](has); strings.HasPrefix(key, "not") {
				within = eachWithinOne(want, have, reflect.DeepEqual)
			} else {
				within = len(want) == 0 || len(have) > 0 && eachWithinOne(have, want, reflect.DeepEqual)
			}
		}
		if !within {
			return false
		}
	}
	return true
}
