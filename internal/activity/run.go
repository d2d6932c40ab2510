package activity

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

// Run is the time between two container restarts in a pod. Kernels and their timestamps last only that long.
type Run struct {
	Pod      types.UID
	Restarts int32
	// Started is when the server's container started, by its node's clock.
	Started time.Time
	// AfterCleanExit says that the server's previous run ended with code 0, as Jupyter's own idle timeout ends it.
	AfterCleanExit bool
	// Downtime is the time between that exit and Started.
	Downtime time.Duration
}

// RunOf returns the pod's current run.
func RunOf(pod *corev1.Pod) Run {
	run, server := Run{Pod: pod.UID}, diagnosis.ServerContainer(pod)
	for _, container := range pod.Status.ContainerStatuses {
		run.Restarts += container.RestartCount
		if container.Name != server {
			continue
		}
		if running := container.State.Running; running != nil {
			run.Started = running.StartedAt.Time
		}
		ended := container.LastTerminationState.Terminated
		run.AfterCleanExit = ended != nil && ended.ExitCode == 0 && ended.Reason != "OOMKilled"
		if run.AfterCleanExit && !ended.FinishedAt.IsZero() && run.Started.After(ended.FinishedAt.Time) {
			run.Downtime = run.Started.Sub(ended.FinishedAt.Time)
		}
	}
	return run
}

func (r Run) id() string { return fmt.Sprintf("%s/%d", r.Pod, r.Restarts) }

// continues reports whether only a clean exit lies between the run with that id and this one.
func (r Run) continues(id string) bool {
	return r.AfterCleanExit && id == Run{Pod: r.Pod, Restarts: r.Restarts - 1}.id()
}
