package release_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// TestTwoReplicasKeepTheWebhooksUp, in e2e/kubelet, runs the component.
func TestEachPairOfReplicasHasItsOwnBudget(t *testing.T) {
	t.Parallel()
	example := harness.CodeBlock(t, "guides/install.md", "# Two replicas, in site/kustomization.yaml")
	for kustomization, want := range map[string]int{
		strings.Replace(example, "overlays/sidecar", "overlays/standalone", 1): 4,
		strings.Replace(example, "overlays/sidecar", "overlays/takeover-without-workspaces", 1) +
			"  - ../kubeflow-routing/config/components/without-workspaces\n": 3,
	} {
		built := harness.Kustomize(t, kustomization)
		deployments, budgets := harness.OfKind[appsv1.Deployment](t, built, "Deployment"), harness.OfKind[policyv1.PodDisruptionBudget](t, built, "PodDisruptionBudget")
		if len(deployments) != want || len(budgets) != want {
			t.Errorf("there are %d Deployments and %d budgets in:\n%s", len(deployments), len(budgets), kustomization)
		}
		for _, deployment := range deployments {
			own := slices.DeleteFunc(slices.Clone(budgets), func(budget *policyv1.PodDisruptionBudget) bool {
				return budget.Namespace != deployment.Namespace || !labels.SelectorFromSet(budget.Spec.Selector.MatchLabels).Matches(labels.Set(deployment.Spec.Template.Labels))
			})
			if args := deployment.Spec.Template.Spec.Containers[0].Args; len(own) != 1 || *deployment.Spec.Replicas != 2 || !slices.Contains(args, "--leader-elect") {
				t.Errorf("%s has %d budgets, %d replicas and the arguments %q", deployment.Name, len(own), *deployment.Spec.Replicas, args)
			}
		}
	}
}
