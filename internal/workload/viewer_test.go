package workload

import (
	"math/rand/v2"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
)

func viewerOf(image, folder string) Viewer {
	viewer := Viewer{Name: "logs", Selector: map[string]string{"app": "logs"}, Inputs: folder, Claim: "data", NearClaim: true}
	viewer.Template.Labels = viewer.Selector
	viewer.Template.Spec.Containers = []corev1.Container{{Name: "server", Image: image, Args: []string{folder}}}
	return viewer
}

func TestAViewersTemplateChangesOnlyWhenAskedOrWhenNoWorkIsAtStake(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return strconv.Itoa(random.IntN(3)) }
	folder := pick()
	live := viewerOf("0", folder).Desired(Variant{}).New()
	for step := range 1000 {
		asked, replaceable := random.IntN(4) == 0, random.IntN(4) == 0
		if asked {
			folder += "/a"
		}
		viewer, before := viewerOf(pick(), folder), live.Spec.Template.DeepCopy()
		wanted := viewer.Desired(Variant{Target: placement.Target{Node: pick()}})
		wanted.CopyTo(live, replaceable)
		want := before
		if asked || replaceable {
			want = &wanted.template.desired
		}
		if !equality.Semantic.DeepEqual(&live.Spec.Template, want) {
			t.Fatalf("step %d (asked %t, replaceable %t) gives\n%v\nnot\n%v", step, asked, replaceable, live.Spec.Template, want)
		}
		if wanted.CopyTo(live, replaceable) {
			t.Fatalf("step %d changes the Deployment twice", step)
		}
	}
}

func TestTheStrategyIsKeptWhileChangingItWouldEndTheOldPod(t *testing.T) {
	desired := viewerOf("image", "a").Desired(Variant{})
	live := desired.New()
	live.Spec.Strategy.Type = appsv1.RollingUpdateDeploymentStrategyType
	live.Status = appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 1, ReadyReplicas: 1}
	if desired.CopyTo(live, false) {
		t.Errorf("in a rollout the strategy became %v", live.Spec.Strategy)
	}
	live.Status.Replicas = 1
	if desired.CopyTo(live, false); live.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType {
		t.Errorf("after the rollout the strategy is %v", live.Spec.Strategy)
	}
}
