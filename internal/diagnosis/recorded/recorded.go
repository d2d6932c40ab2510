// Package recorded holds what a real kubelet reported of failing pods, for tests to replay.
// make test-node TESTFLAGS=-record writes it anew.
package recorded

import (
	"bytes"
	"embed"
	"encoding/json"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

//go:embed testdata/*.jsonl
var files embed.FS

// Change is one line of a recording: a new version of either the pod or an Event.
type Change struct {
	At  time.Time   `json:"at"`
	Pod *corev1.Pod `json:"pod,omitempty"`
	// Gone says that this was the pod's last version.
	Gone  bool          `json:"gone,omitempty"`
	Event *corev1.Event `json:"event,omitempty"`
}

// Moment is what the API server had after a change.
type Moment struct {
	At time.Time
	// Pod is nil while there is none.
	Pod *corev1.Pod
	// Events are those of the StatefulSet and of each pod that it has had.
	Events []corev1.Event
}

// Workload returns the moment as the input of a diagnosis.
func (m Moment) Workload() diagnosis.Workload {
	w := diagnosis.Workload{Events: m.Events}
	if m.Pod != nil {
		w.Pods = []*corev1.Pod{m.Pod}
	}
	return w
}

// Moments returns a recording of a Notebook, which has the recording's name.
func Moments(t testing.TB, name string) []Moment {
	t.Helper()
	text, err := files.ReadFile("testdata/" + name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var moments []Moment
	var now Moment
	for line := range bytes.Lines(text) {
		var change Change
		if err := json.Unmarshal(line, &change); err != nil {
			t.Fatal(err)
		}
		switch now.At = change.At; {
		case change.Event != nil:
			now.Events = slices.DeleteFunc(slices.Clone(now.Events), func(event corev1.Event) bool { return event.Name == change.Event.Name })
			now.Events = append(now.Events, *change.Event)
		case change.Gone:
			now.Pod = nil
		default:
			now.Pod = change.Pod
		}
		moments = append(moments, Moment{At: now.At, Pod: now.Pod.DeepCopy(), Events: now.Events})
	}
	return moments
}
