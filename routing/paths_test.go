package routing_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestPathsAreKubeflows(t *testing.T) {
	for _, test := range [][2]string{
		{routing.NotebookPath("team", "lab"), "/notebook/team/lab/"},
		{routing.TensorboardPath("team", "runs"), "/tensorboard/team/runs/"},
		{routing.PVCViewerPath("/pvcviewers", "team", "data"), "/pvcviewers/team/data/"},
		{routing.PVCViewerPath("/pvcviewers/", "team", "data"), "/pvcviewers/team/data/"},
		{routing.WorkspacePath("team", "lab", "ide"), "/workspace/connect/team/lab/ide/"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}
