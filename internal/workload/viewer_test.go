package workload

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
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
	live := viewerOf("0", folder).initial(viewerOf("0", folder).as(variant{}))
	for step := range 1000 {
		asked, replaceable := random.IntN(4) == 0, random.IntN(4) == 0
		if asked {
			folder += "/a"
		}
		viewer, before := viewerOf(pick(), folder), live.Spec.Template.DeepCopy()
		wanted := viewer.as(variant{target: placement.Target{Node: pick()}})
		viewer.copy(wanted, live, replaceable)
		want := before
		if asked || replaceable {
			want = &wanted.desired
		}
		if !equality.Semantic.DeepEqual(&live.Spec.Template, want) {
			t.Fatalf("step %d (asked %t, replaceable %t) gives\n%v\nnot\n%v", step, asked, replaceable, live.Spec.Template, want)
		}
		if viewer.copy(wanted, live, replaceable) {
			t.Fatalf("step %d changes the Deployment twice", step)
		}
	}
}

func TestTheStrategyIsKeptWhileChangingItWouldEndTheOldPod(t *testing.T) {
	viewer := viewerOf("image", "a")
	live := viewer.initial(viewer.as(variant{}))
	live.Spec.Strategy.Type = appsv1.RollingUpdateDeploymentStrategyType
	live.Status = appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 1, ReadyReplicas: 1}
	if viewer.copy(viewer.as(variant{}), live, false) {
		t.Errorf("in a rollout the strategy became %v", live.Spec.Strategy)
	}
	live.Status.Replicas = 1
	if viewer.copy(viewer.as(variant{}), live, false); live.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType {
		t.Errorf("after the rollout the strategy is %v", live.Spec.Strategy)
	}
}

func TestAClaimThatCannotBeReadIsReportedAndMovesNoPod(t *testing.T) {
	deployments := &Deployments{server: fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
			return errors.New("out of order")
		},
	}).Build()}
	viewer, report := viewerOf("image", "a"), &reconciler.Report{}
	live := viewer.initial(viewer.as(variant{target: placement.Target{Node: "node-a"}}))
	wanted := deployments.choose(t.Context(), live, viewer, Deployed{Deployment: live}, report)
	if problem, _ := report.Summary(); problem.Reason != "PlacementFailed" || placement.Preferred(wanted.desired.Spec.Affinity) != "node-a" {
		t.Errorf("it reports %+v and wants %v", problem, wanted.desired.Spec.Affinity)
	}
}
