package podwatch

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

func TestAPodHoldsWorkUnlessItsStatusProvesOtherwise(t *testing.T) {
	const started = `phase: Running, startTime: "2026-01-01T00:00:00Z"`
	for text, want := range map[string]bool{
		"null":                       true,
		"status: {phase: Pending}":   true,
		"status: {phase: Failed}":    true,
		"status: {phase: Succeeded}": true,
		"status: {phase: Running}":   false,
		`{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {phase: Running}}`:                                   true,
		`status: {` + started + `, conditions: [{type: Ready, status: "True"}]}`:                                              false,
		`status: {` + started + `, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T00:00:00Z"}]}`: true,
		`status: {` + started + `, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T09:00:00Z"}]}`: false,
	} {
		var pod *corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
			t.Fatal(err)
		}
		if pod != nil {
			pod.Spec.Containers = []corev1.Container{{Name: "server"}}
		}
		if got := (&Watch{}).HoldsNoWork(pod); got != want {
			t.Errorf("%s holds no work: %t", text, got)
		}
	}
}

// eventServer answers every list with the same Events.
type eventServer struct {
	corev1client.EventInterface
	events []corev1.Event
	err    error
	lists  int
}

func (s *eventServer) Events(string) corev1client.EventInterface { return s }

func (s *eventServer) List(context.Context, metav1.ListOptions) (*corev1.EventList, error) {
	s.lists++
	return &corev1.EventList{Items: s.events}, s.err
}

func TestEventsAreReadOnlyAfterAWarningAndOncePerVersion(t *testing.T) {
	pod := involvedObject{"Pod", client.ObjectKey{Namespace: "team", Name: "lab-0"}}
	for name, test := range map[string]struct {
		warned   bool
		versions []string
		err      error
		lists    int
	}{
		"no Warning":               {versions: []string{"", "1"}},
		"an unready pod":           {warned: true, versions: []string{"", ""}, lists: 2},
		"a ready pod":              {warned: true, versions: []string{"1", "1"}, lists: 1},
		"a ready pod that changes": {warned: true, versions: []string{"1", "2"}, lists: 2},
		"a failure is not cached":  {warned: true, versions: []string{"1", "1"}, err: errors.New("out of order"), lists: 2},
	} {
		server := &eventServer{events: make([]corev1.Event, 1), err: test.err}
		w := &warnings{server: server, warned: map[involvedObject]*lastWarning{}}
		if test.warned {
			w.warned[pod] = &lastWarning{}
		}
		for _, version := range test.versions {
			if found, err := w.eventsOf(t.Context(), pod, version); !errors.Is(err, test.err) || (len(found) == 1) != (test.warned && err == nil) {
				t.Errorf("%s: got %d Events and %v", name, len(found), err)
			}
		}
		if server.lists != test.lists {
			t.Errorf("%s: %d lists", name, server.lists)
		}
	}
}

func TestAnEarlierStatefulSetsEventsExplainNothing(t *testing.T) {
	live := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab", UID: "ours"}}
	for about, want := range map[types.UID]diagnosis.State{"ours": diagnosis.Failing, "earlier": diagnosis.Starting} {
		watch := &Watch{warnings: &warnings{
			warned: map[involvedObject]*lastWarning{{"StatefulSet", client.ObjectKeyFromObject(live)}: {}},
			server: &eventServer{events: []corev1.Event{{
				InvolvedObject: corev1.ObjectReference{Kind: "StatefulSet", Name: "lab", UID: about},
				Type:           corev1.EventTypeWarning, Reason: "FailedCreate", Message: "exceeded quota", LastTimestamp: metav1.Now(),
			}}},
		}}
		if got := watch.Diagnose(t.Context(), diagnosis.Workload{}, live, &reconciler.Report{}); got.State != want {
			t.Errorf("an Event about the %s StatefulSet gives %+v", about, got)
		}
	}
}
