package urlpath_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestPathsAreKubeflows(t *testing.T) {
	for _, test := range [][2]string{
		{routing.NotebookPath("team", "lab"), "/notebook/team/lab/"},
		{urlpath.Tensorboard("team", "runs"), "/tensorboard/team/runs/"},
		{urlpath.PVCViewer("/pvcviewers", "team", "data"), "/pvcviewers/team/data/"},
		{urlpath.PVCViewer("/pvcviewers/", "team", "data"), "/pvcviewers/team/data/"},
		{urlpath.Workspace("team", "lab", "ide"), "/workspace/connect/team/lab/ide/"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}
