package routes_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

func TestEachKindsWayOfReportingItsRoute(t *testing.T) {
	for text, want := range map[string]string{
		"kind: Notebook": "Pending NotReconciled",
		"kind: Notebook, status: {conditions: []}":                                                                 "",
		"kind: Notebook, status: {conditions: [{type: RouteReady, status: 'True'}]}":                               "",
		"kind: Notebook, status: {conditions: [{type: RouteReady, status: 'False', reason: OutsideMesh}]}":         "Refused OutsideMesh",
		"kind: PVCViewer, status: {conditions: [{type: RouteReady, status: Unknown, reason: AwaitingGateway}]}":    "Pending AwaitingGateway",
		"kind: Tensorboard, status: {conditions: [{deploymentState: Available}, {deploymentState: RouteRefused}]}": "Refused RouteRefused",
		"kind: Workspace, status: {stateMessage: 'Workspace is running'}":                                          "",
		"kind: Workspace, status: {stateMessage: 'Workspace is running; its route is refused (NoGrants): why'}":    "Refused NoGrants",
		"kind: Other, status: {conditions: 1}":                                                                     "",
	} {
		owner := routes.Owner{Unstructured: &unstructured.Unstructured{}}
		if err := yaml.Unmarshal([]byte("{apiVersion: kubeflow.org/v1, "+text+"}"), &owner.Object); err != nil {
			t.Fatal(err)
		}
		var got string
		if complaint, found := owner.RouteComplaint(); found {
			got = fmt.Sprint(complaint.State, " ", complaint.Reason)
		}
		if got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
