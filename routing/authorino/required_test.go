package authorino_test

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/routing/authorino"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

const platform = "{apiVersion: datasciencecluster.opendatahub.io/v1, kind: DataScienceCluster, metadata: {name: default}, spec: {components: {%s}}}"

func TestEveryCombinationOfTheManagementStates(t *testing.T) {
	type requiredWith struct{ onlyV1, v2 bool }
	whenManaged := map[string]requiredWith{
		"serving: {managementState: Managed}":   {true, true},
		"serving: {managementState: Unmanaged}": {true, true},
		"serving: {managementState: Removed}":   {false, false},
		"serving: {}":                           {true, true},
		"":                                      {true, false},
	}
	for _, kserve := range []string{"managementState: Managed, ", "managementState: Removed, ", "managementState: Unmanaged, ", `managementState: "", `, ""} {
		for serving, want := range whenManaged {
			if kserve != "managementState: Managed, " {
				want = requiredWith{}
			}
			clusters := []unstructured.Unstructured{*testbed.Parse(t, platform, "kserve: {"+kserve+serving+"}")}
			if got := (requiredWith{authorino.Required(clusters, false), authorino.Required(clusters, true)}); got != want {
				t.Errorf("{%s%s}: got %+v, want %+v", kserve, serving, got, want)
			}
		}
	}
}

func TestNoObjectRequiresNothingAndAnyOfSeveralIsEnough(t *testing.T) {
	clusters := []unstructured.Unstructured{{}, *testbed.Parse(t, platform, ""), *testbed.Parse(t, platform, "kserve: {managementState: Removed}")}
	if authorino.Required(nil, false) || authorino.Required(nil, true) || authorino.Required(clusters, false) {
		t.Error("required without a managed kserve")
	}
	managed := *testbed.Parse(t, platform, "kserve: {managementState: Managed, serving: {managementState: Managed}}")
	for at := range len(clusters) + 1 {
		if !authorino.Required(slices.Insert(slices.Clone(clusters), at, managed), false) {
			t.Errorf("object %d was overlooked", at)
		}
	}
}

func ExampleRequired() {
	for _, serving := range []string{"Managed", "Removed"} {
		cluster := unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"components": map[string]any{
			"kserve": map[string]any{"managementState": "Managed", "serving": map[string]any{"managementState": serving}},
		}}}}
		fmt.Println(serving, authorino.Required([]unstructured.Unstructured{cluster}, false))
	}
	// Output:
	// Managed true
	// Removed false
}
