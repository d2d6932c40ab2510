package ship_test

import (
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func TestTheGuidesComponentGivesEveryControllerTheCentralNamespace(t *testing.T) {
	for _, mode := range []string{"ambient", "both"} {
		dir := t.TempDir()
		site := filepath.Join(dir, "site")
		harness.Must(t, os.Symlink(process.Root(), filepath.Join(dir, "kubeflow-routing")))
		harness.Must(t, os.Mkdir(site, 0o700))
		text := "resources: [../kubeflow-routing/config/overlays/" + mode + "]\n" + harness.CodeBlock(t, "guides/central-routes.md", "# In site/kustomization.yaml")
		harness.Must(t, os.WriteFile(filepath.Join(site, "kustomization.yaml"), []byte(text), 0o600))

		central := 0
		for _, object := range build(t, site).only("ConfigMap") {
			if data := typed[corev1.ConfigMap](t, object).Data; data["HTTPROUTE_NAMESPACE"] == "kubeflow-routes" && data["USE_GATEWAY_API"] == "true" {
				central++
			}
		}
		if central != len(controllers) {
			t.Errorf("with %s, %d controllers have the setting", mode, central)
		}
	}
}
