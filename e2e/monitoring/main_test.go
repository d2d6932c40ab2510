// Package monitoring_test tests config/components/monitoring with a real Prometheus and promtool.
package monitoring_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

var controllers = []string{"notebook-controller", "pvcviewer-controller", "tensorboard-controller", "workspaces-controller"}

func TestMain(m *testing.M) {
	harness.Main(m, cluster.Options{}, node.Images{"jupyterlab": refusing, "tensorflow": refusing})
}

// prometheusTool returns the path of a program that make tools unpacks.
func prometheusTool(name string) string {
	return process.Root(".tools", "prometheus", "usr", "bin", name)
}

// site is the objects that a kustomization builds.
type site []*unstructured.Unstructured

var (
	sites      = map[string]site{}
	sitesMutex sync.Mutex
)

// buildSite builds the guide's example on the given overlay. Callers share the objects, and must not change them.
func buildSite(t *testing.T, overlay string) site {
	t.Helper()
	sitesMutex.Lock()
	defer sitesMutex.Unlock()
	if sites[overlay] == nil {
		sites[overlay] = harness.Kustomize(t, strings.Replace(harness.CodeBlock(t, "guides/monitoring.md", "# site/kustomization.yaml"), "overlays/sidecar", "overlays/"+overlay, 1))
	}
	return sites[overlay]
}

// one returns the only object of a kind that matches.
func one[T any](t *testing.T, s site, kind string, matches func(*T) bool) *T {
	t.Helper()
	found := slices.DeleteFunc(harness.OfKind[T](t, s, kind), func(object *T) bool { return !matches(object) })
	if len(found) != 1 {
		t.Fatalf("%d objects of the kind %s match, not one", len(found), kind)
	}
	return found[0]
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
