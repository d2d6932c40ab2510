package workspaces_test

import (
	"os"
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func TestEachFragmentInTheAdministratorsPageIsAdmitted(t *testing.T) {
	start(t, harness.Both)
	k := createKind(t, func(k *kind) {
		k.Spec.PodTemplate.Ports[0].ID = "lab"
		for _, image := range images(k) {
			image.Spec.Ports[0].ID = "lab"
		}
	})
	page, err := os.ReadFile(process.Root("docs", "guides/workspace-kinds.md"))
	harness.Must(t, err)
	fragments := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(fragments) == 0 {
		t.Fatal("the page has no YAML")
	}
	for _, fragment := range fragments {
		spec, err := yaml.YAMLToJSONStrict(fragment[1])
		harness.Must(t, err)
		change := client.RawPatch(types.MergePatchType, []byte(`{"spec":`+string(spec)+"}"))
		if err := harness.Cluster.Client.Patch(t.Context(), k.DeepCopy(), change, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
			t.Errorf("%v in\n%s", err, fragment[1])
		}
	}
}
