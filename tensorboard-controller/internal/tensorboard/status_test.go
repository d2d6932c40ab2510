package tensorboard

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

func TestStatusListsOnlyWhatHoldsInAnyOrderOfTheDeploymentsConditions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var stored v1alpha1.TensorboardStatus
	for step := range 200 {
		ready := random.Int32N(2)
		live := &appsv1.Deployment{Status: appsv1.DeploymentStatus{ReadyReplicas: ready, Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: []corev1.ConditionStatus{"False", "True"}[ready]},
			{Type: appsv1.DeploymentProgressing, Status: "True"},
		}}}
		if random.IntN(2) == 0 {
			slices.Reverse(live.Status.Conditions)
		}
		at := func(hour int) v1alpha1.TensorboardStatus {
			return desiredStatus(stored, workload.Deployed{Deployment: live, Diagnosis: diagnosis.Diagnosis{State: diagnosis.Ready}}, publish.Outcome{State: publish.Pending}, false, reconciler.Problem{}, time.Unix(int64(3600*hour), 0))
		}
		stored = at(step)
		if got := stored.Conditions; stored.ReadyReplicas != 0 || len(got) != 2 || got[0].DeploymentState != "RoutePending" || got[1].DeploymentState != []string{"Progressing", "Available"}[ready] {
			t.Fatalf("with %d ready the status is %+v", ready, stored)
		}
		if later := at(step + 1); needsWrite(stored, later) {
			t.Fatalf("time alone changes %+v to %+v", stored, later)
		}
	}
}

func TestTheFirstStatusHasAnEmptyList(t *testing.T) {
	var none v1alpha1.TensorboardStatus
	status := desiredStatus(none, workload.Deployed{Deployment: &appsv1.Deployment{}}, publish.Outcome{State: publish.Ready}, true, reconciler.Problem{}, time.Now())
	if text, err := json.Marshal(status); err != nil || string(text) != `{"conditions":[],"readyReplicas":0}` || !needsWrite(none, status) {
		t.Errorf("it is %s (%v), and is written: %t", text, err, needsWrite(none, status))
	}
}

func TestANewMessageIsWrittenUnlessTheCRDPrunesIt(t *testing.T) {
	with := func(message string) v1alpha1.TensorboardStatus {
		return v1alpha1.TensorboardStatus{Conditions: []v1alpha1.TensorboardCondition{{DeploymentState: "InvalidSpec", Message: message}}}
	}
	if kept, pruned := needsWrite(with("old"), with("new")), needsWrite(with(""), with("new")); !kept || pruned {
		t.Errorf("it is written over an old message: %t, and over a pruned one: %t", kept, pruned)
	}
}
