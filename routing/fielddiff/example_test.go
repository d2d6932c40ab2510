package fielddiff_test

import (
	"fmt"

	"github.com/kubeflowrouting/kubeflow-routing/routing/fielddiff"
)

func ExampleWalk() {
	type object = map[string]any
	before := object{"replicas": 1, "volumes": []any{object{"name": "home"}}}
	after := object{"replicas": 0, "volumes": []any{object{"name": "data"}, object{"name": "home"}}}
	fielddiff.Walk("spec", before, after, func(path string, before, after any) { fmt.Println(path, before, after) })
	// Output:
	// spec.replicas 1 0
	// spec.volumes[name="data"] <nil> map[name:data]
}
