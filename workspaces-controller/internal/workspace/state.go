package workspace

import (
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// The status cuts a long message off, and the plugin looks for the route's problem at its end.
const roomBeforeRoute = 700

// summary is a state with its message.
type summary struct {
	state   v1beta1.State
	message string
}

var summaries = map[diagnosis.State]summary{
	diagnosis.Ready:    {v1beta1.StateRunning, "Workspace is running"},
	diagnosis.Starting: {v1beta1.StatePending, "Workspace is waiting for its pod to become ready"},
	diagnosis.Queued:   {v1beta1.StatePending, ""},
	diagnosis.Failing:  {v1beta1.StateError, ""},
	diagnosis.Stopping: {v1beta1.StateTerminating, "Workspace is stopping"},
	diagnosis.Stopped:  {v1beta1.StatePaused, "Workspace is paused"},
	diagnosis.Unknown:  {v1beta1.StateUnknown, ""},
}

func summarize(workspace *v1beta1.Workspace, running workload.Running) summary {
	s := summaries[running.Diagnosis.State].and(running.Diagnosis.Message)
	if workspace.Spec.Paused {
		return s.and(workspace.Annotations[activity.CulledAnnotation])
	}
	if running.Held {
		return s.and(workload.HeldMessage)
	}
	return s
}

func (s summary) and(more string) summary {
	if s.message != "" && more != "" {
		s.message += "; "
	}
	s.message += more
	return s
}

// withProblems adds what went wrong in the reconcile to the pod's state. A failed write does not end
// Running or Paused, since the web app goes by those to offer connecting and resuming.
func (s summary) withProblems(problems []reconciler.Problem, route publish.Outcome, routed bool) summary {
	for _, problem := range problems {
		if slices.Contains(configurationReasons, problem.Reason) {
			return summary{v1beta1.StateError, "Workspace is misconfigured: " + problem.Message}
		}
	}
	for _, problem := range problems {
		if s = s.and(problem.Message); s.state == v1beta1.StatePending && !problem.Waiting {
			s.state = v1beta1.StateError
		}
	}
	running := s.state == v1beta1.StateRunning
	if route.State == publish.Refused || route.State == publish.Pending && running {
		if len(s.message) > roomBeforeRoute {
			s.message = s.message[:roomBeforeRoute] + "..."
		}
		s = s.and(reason.Sentence(route))
	}
	if running && !routed {
		if s.state = v1beta1.StateError; route.State == publish.Pending {
			s.state = v1beta1.StatePending
		}
	}
	return s
}
