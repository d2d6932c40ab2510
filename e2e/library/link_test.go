package library_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/process"
)

// One package that looks methods up by name, such as go-cmp or text/template, makes the linker keep
// every method, which costs about 10 MiB of resident memory. Only WorkspaceKinds need templates.
func TestTheLinkerCanDropUnusedMethods(t *testing.T) {
	const neverCalled = "k8s.io/api/core/v1.PodSpec.SwaggerDoc"
	for name, want := range map[string]bool{
		"model-controller": false, "notebook-controller": false, "tensorboard-controller": false, "pvcviewer-controller": false,
		"workspaces-controller": true,
	} {
		binary, err := os.ReadFile(process.Root("bin", name))
		harness.Must(t, err)
		if kept := bytes.Contains(binary, []byte(neverCalled)); kept != want {
			t.Errorf("%s keeps unused methods: %t; go build -ldflags=-dumpdep marks the cause with <ReflectMethod>", name, kept)
		}
	}
}
