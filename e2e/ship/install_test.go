package ship_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// Client-side apply stores each object again in an annotation, which a large CRD overflows.
func TestTheGuidesKustomizationInstallsWithPlainApply(t *testing.T) {
	prepare(t)
	example := harness.CodeBlock(t, "guides/install.md", "# site/kustomization.yaml")
	site := t.TempDir()
	checkout, err := filepath.Rel(site, process.Root())
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(filepath.Join(site, "kustomization.yaml"), []byte(strings.ReplaceAll(example, "../kubeflow-routing", checkout)), 0o600))
	installed := build(t, site)
	installed.only(crdKind).remove(t)
	t.Cleanup(func() { installed.without(crdKind).remove(t) })

	_, err = kubectl(nil, "apply", "--kustomize", site)
	harness.Must(t, err)
	for _, crd := range installed.only(crdKind) {
		harness.Await(t, "", crd.GetName(), established)
	}
	for _, deployment := range awaitRollout(t, installed, "-controller:v0.1.0") {
		if image := managerOf(deployment.Spec.Template.Spec).Image; !strings.HasPrefix(image, "registry.example/kubeflow/") {
			t.Errorf("%s runs %s", deployment.Name, image)
		}
	}
	notebooks := harness.Await[appsv1.Deployment](t, "kubeflow", "notebook-controller-deployment")
	if settings := harness.Environment(t, notebooks); settings["ENABLE_CULLING"] != "true" || settings["USE_ISTIO"] != "true" {
		t.Errorf("notebook-controller has the settings %v", settings)
	}
}
