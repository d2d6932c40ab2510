// Package release_test tests what a release gives an operator: its files, the samples, and the component highly-available.
package release_test

import (
	"net/http"
	"os"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
)

var controllers = []string{"notebook-controller", "pvcviewer-controller", "tensorboard-controller", "workspaces-controller"}

func TestMain(m *testing.M) {
	// The real servers are slow to start, and other packages test them.
	ok := node.Serve(func(*node.Pod, int32) http.Handler {
		return http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	})
	harness.Main(m, cluster.Options{}, node.Images{"jupyterlab": ok, "tensorflow": ok, "filebrowser": ok})
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(text)
}
