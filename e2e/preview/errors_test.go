package preview_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func TestAnUnreachableServerOrABadSettingIsAnError(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: 'https://" + process.FreeAddress() + "'}}]}"
	harness.Must(t, os.WriteFile(kubeconfig, []byte(text), 0o600))
	for _, binary := range []string{notebooks, boards, viewers, workspaces} {
		for setting, cause := range map[string]string{"USE_ISTIO=true": "connection refused", "USE_ISTIO=maybe": "it takes true or false"} {
			if got := execute(t, binary, "--dry-run", "--kubeconfig="+kubeconfig, setting); got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, cause) {
				t.Errorf("%s with %s gives %s", binary, setting, got)
			}
		}
	}
}

func TestAForbiddenReadIsAnError(t *testing.T) {
	create(t, harness.Namespace(t), notebook("lab", "", ""))
	// A real run does without the last two, as their back end is off, but then no deletion could be foretold.
	for _, resource := range []string{"notebooks", "pods", "statefulsets", "httproutes", "referencegrants"} {
		got := newReader(t, notebooks, func(role *rbacv1.ClusterRole) {
			for i := range role.Rules {
				if at := slices.Index(role.Rules[i].Resources, resource); at >= 0 {
					role.Rules[i].Resources[at] = "others"
				}
			}
		}).dryRun(t, 2, harness.Sidecar)
		if got.says(t, "the dry run failed: read /", resource); got.stdout != "" {
			t.Errorf("without %s there is a report", resource)
		}
	}
}

// uninstall removes a CRD until the test ends.
func uninstall(t *testing.T, name string) {
	crd := harness.Await[apiextensionsv1.CustomResourceDefinition](t, "", name)
	harness.Delete(t, crd)
	harness.AwaitGone[apiextensionsv1.CustomResourceDefinition](t, "", name)
	t.Cleanup(func() {
		crd.ObjectMeta = metav1.ObjectMeta{Name: name, Annotations: crd.Annotations}
		_, err := envtest.InstallCRDs(harness.Cluster.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}, MaxTime: time.Minute})
		harness.Must(t, err)
	})
}

func TestAMissingCRDIsAnErrorIfItIsNeeded(t *testing.T) {
	create(t, harness.Namespace(t), notebook("lab", "", ""))
	uninstall(t, "tensorboards.tensorboard.kubeflow.org")
	uninstall(t, "virtualservices.networking.istio.io")
	newReader(t, boards).dryRun(t, 2, harness.Sidecar).says(t, "is its CRD installed?", "tensorboard.kubeflow.org")
	operator := newReader(t, notebooks)
	operator.dryRun(t, 2, harness.Sidecar).says(t, "the dry run failed: Notebook ", "does not serve VirtualService")
	operator.dryRun(t, 1, harness.Ambient).says(t, "  create HTTPRoute ")

	controller := harness.Start(t, notebooks, harness.Both)
	awaitMetrics(t, controller, map[string]float64{
		`kubeflow_routing_missing_kinds{cause="not_served",kind="VirtualService"}`: 1,
		routes("VirtualService", "refused"):                                        1, routes("HTTPRoute", "ready"): 1,
	})
}
