package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	reasonCrash = "CrashLoopBackOff"

	// A container that ran for less than this cannot have been used.
	shortRun = time.Minute
	// The kubelet may report the end of a run this late.
	reportDelay = 15 * time.Second
	// After this long the kubelet also considers a container recovered, and resets its back-off.
	longestRecovery = 10 * time.Minute
)

// ofContainers names every failing container, the likeliest cause first. If none is failing, its result
// has no state, and may mention an earlier OOM kill.
func (w Workload) ofContainers(pod *corev1.Pod, now time.Time) Diagnosis {
	var failures []Diagnosis
	var earlier Diagnosis
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		status := statusOf(pod, container.Name)
		runsOnce := i < len(pod.Spec.InitContainers) && container.RestartPolicy == nil
		if ended := status.State.Terminated; runsOnce && ended != nil && ended.ExitCode == 0 {
			continue
		}
		if found := w.ofContainer(pod, container, status, now); found.State == Failing {
			failures = append(failures, found)
		} else {
			earlier = cmp.Or(earlier, found)
		}
	}
	if len(failures) == 0 {
		return earlier
	}
	// A crash is often caused by another container's failure to start.
	slices.SortStableFunc(failures, func(a, b Diagnosis) int {
		vague := []string{ReasonOutOfMemory, reasonCrash}
		return slices.Index(vague, a.Reason) - slices.Index(vague, b.Reason)
	})
	all := failures[0]
	for _, next := range failures[1:] {
		all.Message += "; " + next.Message
		if all.Until.IsZero() || !next.Until.IsZero() && next.Until.Before(all.Until) {
			all.Until = next.Until
		}
	}
	return all
}

func (w Workload) ofContainer(pod *corev1.Pod, container corev1.Container, status corev1.ContainerStatus, now time.Time) Diagnosis {
	name, last := "Container "+container.Name, cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if waiting := status.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "", "ContainerCreating", "PodInitializing":
			return Diagnosis{}
		case "ErrImagePull", "ImagePullBackOff":
			// The two alternate, and the back-off quotes the error.
			_, cause, _ := strings.Cut(waiting.Message, "ErrImagePull: ")
			return failing("ImagePullBackOff", name+" is in ImagePullBackOff", cmp.Or(cause, waiting.Message))
		case reasonCrash:
			if last == nil {
				return failing(reasonCrash, name+" is in "+reasonCrash)
			}
		default:
			return failing(waiting.Reason, name+" cannot start", waiting.Message)
		}
	}
	if last == nil {
		return Diagnosis{}
	}
	found := w.ofExit(pod, container, last)
	running := status.State.Running
	if running == nil {
		return found
	}
	// Without a readiness probe, a container in a crash loop is ready at each restart. It has
	// recovered once it clearly outlives its last run.
	recovery := min(2*runDuration(last)+reportDelay, longestRecovery)
	if age := now.Sub(running.StartedAt.Time); age.Abs() < recovery && (!status.Ready || runDuration(last) < shortRun) {
		found.Until = running.StartedAt.Add(recovery)
		return found
	}
	if found.State, found.Until = "", last.FinishedAt.Add(remembered); found.Reason == ReasonOutOfMemory && now.Before(found.Until) {
		return found
	}
	return Diagnosis{}
}

func (w Workload) ofExit(pod *corev1.Pod, container corev1.Container, exit *corev1.ContainerStateTerminated) Diagnosis {
	name := "Container " + container.Name
	switch limit, limited := container.Resources.Limits[corev1.ResourceMemory]; {
	case exit.Reason == ReasonOutOfMemory && limited:
		return failing(ReasonOutOfMemory, fmt.Sprintf("%s ran out of memory; its limit is %s", name, &limit))
	case exit.Reason == ReasonOutOfMemory:
		return failing(ReasonOutOfMemory, name+" ran out of memory; it has no limit of its own")
	case exit.Reason == "StartError":
		return failing("RunContainerError", name+" cannot start", exit.Message)
	}
	if probe := w.failedProbe(pod, container.Name, exit); probe != "" {
		return failing(reasonCrash, fmt.Sprintf("%s was restarted because its %s probe failed", name, probe))
	}
	return failing(reasonCrash, fmt.Sprintf("%s exited with code %d", name, exit.ExitCode))
}

// runDuration is zero for a container that never started, whose start is given as 1970.
func runDuration(run *corev1.ContainerStateTerminated) time.Duration {
	if run.StartedAt.Unix() <= 0 {
		return 0
	}
	return max(0, run.FinishedAt.Sub(run.StartedAt.Time))
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}
