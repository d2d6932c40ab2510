package tensorboard

import (
	"maps"
	"math/rand/v2"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

func TestPodSpecsMatchTheGoldenFile(t *testing.T) {
	text, err := os.ReadFile("testdata/pods.yaml")
	var golden map[string]corev1.PodSpec
	if err == nil {
		err = yaml.UnmarshalStrict(text, &golden)
	}
	if err != nil || len(golden) == 0 {
		t.Fatalf("read the golden file: %v", err)
	}
	options := *DefaultOptions()
	options.envSecret = "minio"
	for logsPath, want := range golden {
		if got := podSpec(mustParse(t, logsPath), options); !equality.Semantic.DeepEqual(got, want) {
			t.Errorf("%s:\n%s", logsPath, diff.Diff(want, got))
		}
	}
}

func TestNoLabelOfATensorboardReachesAnotherKindsSelectorOrLeavesOurs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	hostile := [][2]string{
		{"app", "other"}, {NameLabel, "other"}, {"pod-template-hash", "abc"}, {"statefulset", "logs"}, {"notebook-name", "logs"},
		{"notebooks.kubeflow.org/workspace-name", "logs"}, {"app.kubernetes.io/part-of", "pvc-viewer"},
	}
	want := map[string]string{"app": "logs", NameLabel: "logs", "access-ml-pipeline": "true"}
	for range 200 {
		board := &v1alpha1.Tensorboard{ObjectMeta: metav1.ObjectMeta{Name: "logs", Labels: map[string]string{"access-ml-pipeline": "true"}}}
		for _, at := range random.Perm(len(hostile))[:random.IntN(len(hostile)+1)] {
			board.Labels[hostile[at][0]] = hostile[at][1]
		}
		given := maps.Clone(board.Labels)
		if got := podLabels(board); !maps.Equal(got, want) || !maps.Equal(board.Labels, given) {
			t.Fatalf("%v gives %v, and becomes %v", given, got, board.Labels)
		}
	}
}

func TestTheServiceSelectsThePodThatServes(t *testing.T) {
	adopted := func(hash string, ready corev1.ConditionStatus) *corev1.Pod {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "logs", "pod-template-hash": hash}}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		return pod
	}
	ours := adopted("new", corev1.ConditionTrue)
	ours.Labels[NameLabel] = "logs"
	byName, byHash := map[string]string{"app": "logs", NameLabel: "logs"}, map[string]string{"app": "logs", "pod-template-hash": "old"}
	for name, test := range map[string]struct {
		pods []*corev1.Pod
		want map[string]string
	}{
		"no pod":                 {nil, byName},
		"an adopted pod":         {[]*corev1.Pod{adopted("old", corev1.ConditionFalse)}, byHash},
		"a rollout that hangs":   {[]*corev1.Pod{adopted("new", corev1.ConditionFalse), adopted("old", corev1.ConditionTrue)}, byHash},
		"our pod has taken over": {[]*corev1.Pod{adopted("old", corev1.ConditionFalse), ours}, byName},
	} {
		if got := serviceSelector("logs", test.pods); !maps.Equal(got, test.want) {
			t.Errorf("%s: the selector is %v", name, got)
		}
	}
}
