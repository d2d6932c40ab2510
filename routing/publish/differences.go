package publish

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeflowrouting/kubeflow-routing/routing/fielddiff"
)

// differingFields names the fields in which the specs of two objects differ. It leaves out their values,
// since a header may hold a secret.
func differingFields(before, after runtime.Object) (fields []string) {
	specOf := func(object runtime.Object) any {
		members, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // it came from the API server
		return members["spec"]
	}
	fielddiff.Walk("spec", specOf(before), specOf(after), func(path string, _, _ any) { fields = append(fields, path) })
	return fields
}
