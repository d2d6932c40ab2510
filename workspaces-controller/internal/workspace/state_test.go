package workspace

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis/recorded"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestTheStatesThatARealPodGoesThrough(t *testing.T) {
	for name, c := range map[string]struct{ states, message string }{
		"slow-start":            {"Pending Running", "waiting for its pod to become ready"},
		"queued":                {"Pending Running", "queued in gpus"},
		"slow-stop":             {"Pending Running Terminating Pending Running", "stopping"},
		"out-of-memory":         {"Pending Running Error", "out of memory; its limit is 32Mi"},
		"missing-secret-volume": {"Pending Error", `secret "token" not found`},
		"evicted":               {"Pending Running Error Pending Running", "Workspace is running; The pod was evicted: Usage of EmptyDir"},
	} {
		var states, messages []string
		for _, moment := range recorded.Moments(t, name) {
			got := summarize(&v1beta1.Workspace{}, workload.Running{Diagnosis: diagnosis.Of(moment.Workload(), moment.At)})
			states, messages = append(states, string(got.state)), append(messages, got.message)
		}
		if got := strings.Join(slices.Compact(states), " "); got != c.states || !strings.Contains(strings.Join(messages, "\n"), c.message) {
			t.Errorf("%s goes through %s: %q", name, got, slices.Compact(messages))
		}
	}
}

func TestAWorkspaceRunsOnlyWhileARouteServesIt(t *testing.T) {
	for _, c := range []struct {
		route  publish.State
		routed bool
		want   v1beta1.State
	}{
		{publish.Refused, false, v1beta1.StateError},
		{publish.Pending, false, v1beta1.StatePending},
		{publish.Refused, true, v1beta1.StateRunning},
	} {
		got := summaries[diagnosis.Ready].withProblems(nil, publish.Outcome{State: c.route, Message: "the cause"}, c.routed)
		if got.state != c.want || !strings.HasSuffix(got.message, "the cause") {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
}

func TestTheRoutesProblemCanBeReadFromTheStatus(t *testing.T) {
	for _, before := range []string{"", "Workspace is running", strings.Repeat("é", 2000)} {
		for _, state := range []publish.State{publish.Pending, publish.Refused} {
			route := publish.Outcome{State: state, Reason: reason.RouteRejected, Message: "the cause;\nand more"}
			message := events.Truncate(summary{v1beta1.StateRunning, before}.withProblems(nil, route, false).message)
			if got, _ := reason.FromSentence(message); got.State != state || got.Reason != route.Reason || got.Message != route.Message {
				t.Errorf("%q gives %+v", message, got)
			}
		}
	}
}
