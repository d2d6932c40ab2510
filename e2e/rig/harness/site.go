package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// Output returns a command's standard output, and ends the test if the command fails.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &stderr)
	}
	return string(out)
}

// Manifests decodes YAML documents.
func Manifests(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := cluster.Decode(strings.NewReader(text))
	Must(t, err)
	return objects
}

// Kustomize builds a kustomization that has the checkout at ../kubeflow-routing, as those in the docs do.
func Kustomize(t testing.TB, kustomization string) []*unstructured.Unstructured {
	t.Helper()
	site := t.TempDir()
	checkout, err := filepath.Rel(site, process.Root())
	Must(t, err)
	Must(t, os.WriteFile(filepath.Join(site, "kustomization.yaml"), []byte(strings.ReplaceAll(kustomization, "../kubeflow-routing", checkout)), 0o600))
	return Manifests(t, Output(t, exec.CommandContext(t.Context(), process.Tool("kubectl"), "kustomize", site)))
}

// OfKind returns the objects of a kind, in the type T.
func OfKind[T any](t testing.TB, objects []*unstructured.Unstructured, kind string) []*T {
	t.Helper()
	var found []*T
	for _, object := range objects {
		if object.GetKind() == kind {
			found = append(found, new(T))
			Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, found[len(found)-1]))
		}
	}
	return found
}
