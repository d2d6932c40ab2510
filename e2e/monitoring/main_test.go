// Package monitoring_test tests config/components/monitoring with a real Prometheus and promtool.
package monitoring_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/process"
)

var controllers = []string{"notebook-controller", "pvcviewer-controller", "tensorboard-controller", "workspaces-controller"}

func TestMain(m *testing.M) {
	harness.Main(m, cluster.Options{}, node.Images{"jupyterlab": refusing, "tensorflow": refusing})
}

// prometheusTool returns the path of a program that hack/monitoring.mk unpacks.
func prometheusTool(name string) string {
	return process.Root(".tools", "prometheus", "usr", "bin", name)
}

// site is the objects that a kustomization builds.
type site []*unstructured.Unstructured

// buildSite builds the guide's example on the given overlay.
func buildSite(t *testing.T, overlay string) site {
	t.Helper()
	text := strings.Replace(harness.CodeBlock(t, "metrics.md", "# site/kustomization.yaml"), "overlays/sidecar", "overlays/"+overlay, 1)
	dir := t.TempDir()
	checkout, err := filepath.Rel(dir, process.Root())
	harness.Must(t, err)
	write(t, dir, "kustomization.yaml", []byte(strings.ReplaceAll(text, "../kubeflow-routing", checkout)))
	return decode(t, run(t, process.Tool("kubectl"), "kustomize", dir))
}

func decode(t *testing.T, manifests string) site {
	t.Helper()
	objects, err := cluster.Decode(strings.NewReader(manifests))
	harness.Must(t, err)
	return objects
}

// all returns the site's objects of a kind, in the type T.
func all[T any](t *testing.T, s site, kind string) []*T {
	t.Helper()
	var found []*T
	for _, object := range s {
		if object.GetKind() == kind {
			found = append(found, new(T))
			harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, found[len(found)-1]))
		}
	}
	return found
}

// one returns the only object of a kind that matches.
func one[T any](t *testing.T, s site, kind string, matches func(*T) bool) *T {
	t.Helper()
	found := slices.DeleteFunc(all[T](t, s, kind), func(object *T) bool { return !matches(object) })
	if len(found) != 1 {
		t.Fatalf("%d objects of the kind %s match, not one", len(found), kind)
	}
	return found[0]
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s (make tools provides it): %v\n%s%s", command, err, out, &stderr)
	}
	return string(out)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(process.Root(path...))
	harness.Must(t, err)
	return string(text)
}

func write(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	harness.Must(t, os.WriteFile(path, content, 0o600))
	return path
}

func writeYAML(t *testing.T, dir, name string, value any) string {
	t.Helper()
	text, err := yaml.Marshal(value)
	harness.Must(t, err)
	return write(t, dir, name, text)
}
