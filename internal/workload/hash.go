package workload

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// hashFormat must change with anything that changes the hash of the same value. Under the
// same format, a new hash counts as an edit by the owner, and restarts every pod.
const hashFormat = "v1:"

// toPlain returns an API value as maps, slices and scalars, without the nulls and empty members
// that vary between releases of the Kubernetes types.
func toPlain(value any) any {
	var plain any
	text, err := json.Marshal(value)
	utilruntime.Must(err) // API types always encode
	utilruntime.Must(json.Unmarshal(text, &plain))
	return withoutEmpty(plain)
}

func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if value[key] = withoutEmpty(member); value[key] == nil {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = withoutEmpty(item)
		}
		if len(value) == 0 {
			return nil
		}
	}
	return value
}

func hashOf(plain any) string {
	text, err := json.Marshal(plain)
	utilruntime.Must(err)
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%s%x", hashFormat, sum[:12])
}

// contains reports whether live has everything in wanted, with list items in the same order.
// apimachinery's DeepDerivative will not do: it takes a defaulted number for a difference.
func contains(live, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		members, _ := live.(map[string]any)
		for key, member := range wanted {
			if !contains(members[key], member) {
				return false
			}
		}
		return true
	case []any:
		rest, _ := live.([]any)
		for _, item := range wanted {
			at := slices.IndexFunc(rest, func(candidate any) bool { return contains(candidate, item) })
			if at < 0 {
				return false
			}
			rest = rest[at+1:]
		}
		return true
	}
	return live == wanted
}
