package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	reasonCrash      = "CrashLoopBackOff"
	reasonPull       = "ImagePullBackOff"
	reasonEnded      = "ContainerEnded"
	reasonLost       = "ContainerLost"
	reasonRestartAll = "RestartingAllContainers"

	sigkill, sigterm = 137, 143

	// A container that ran for less than this cannot have been used.
	shortRun = time.Minute
	// The kubelet may report the end of a run this late.
	reportDelay = 15 * time.Second
	// After this long the kubelet also considers a container recovered, and resets its back-off.
	longestRecovery = 10 * time.Minute
)

// These are the kubelet's reasons for a waiting container, and for a run whose end is not the container's doing.
var (
	pullErrors  = []string{"ErrImagePull", "RegistryUnavailable", "SignatureValidationFailed"}
	startErrors = []string{
		"CreateContainerConfigError", "CreateContainerError", "RunContainerError", "PreCreateHookError", "PreStartHookError", "PostStartHookError",
		"InvalidImageName", "ErrImageNeverPull", "ImageInspectError",
	}
	interruptions = []string{"Unknown", "ContainerStatusUnknown", reasonRestartAll}
)

// ofContainers names every failing container, the likeliest cause first. If none is failing, its result
// is what else is known of one, such as an earlier OOM kill, or the zero value.
func (w Workload) ofContainers(pod *corev1.Pod, now time.Time) Diagnosis {
	var failures []Diagnosis
	var earlier Diagnosis
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		status := statusOf(pod, container.Name)
		// An init container that succeeded has not crashed, even if it runs again after the node's restart.
		if last := lastRun(status); i < len(pod.Spec.InitContainers) && !isSidecar(container) && last != nil && last.ExitCode == 0 {
			status.State.Terminated, status.LastTerminationState.Terminated = nil, nil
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
		all.Until = earliest(all.Until, next.Until)
	}
	return all
}

func (w Workload) ofContainer(pod *corev1.Pod, container corev1.Container, status corev1.ContainerStatus, now time.Time) Diagnosis {
	last, waiting, running := lastRun(status), status.State.Waiting, status.State.Running
	if waiting != nil && (waiting.Reason != reasonCrash || last == nil) {
		return w.ofWaiting(pod, container.Name, waiting)
	}
	if last == nil {
		return Diagnosis{}
	}
	found := w.ofExit(pod, container, status)
	if running == nil {
		return found
	}
	if !found.Failure {
		return Diagnosis{}
	}
	// Without a readiness probe, a container in a crash loop is ready at each restart. It has
	// recovered once it clearly outlives its last run.
	recovery := min(2*runDuration(last)+reportDelay, longestRecovery)
	if age := now.Sub(running.StartedAt.Time); age.Abs() < recovery && (!status.Ready || runDuration(last) < shortRun) {
		found.Until = running.StartedAt.Add(recovery)
		return found
	}
	found.State, found.Until = "", last.FinishedAt.Add(remembered)
	if found.Reason == ReasonOutOfMemory && now.Before(found.Until) {
		return found
	}
	return Diagnosis{}
}

func (w Workload) ofWaiting(pod *corev1.Pod, container string, waiting *corev1.ContainerStateWaiting) Diagnosis {
	name := "Container " + container
	switch why := waiting.Reason; {
	case why == "" || why == "ContainerCreating" || why == "PodInitializing":
		return Diagnosis{}
	case why == reasonRestartAll:
		return starting(why, "A container's restart rule is restarting all the containers")
	case why == reasonCrash:
		return failing(why, name+" is in "+why)
	case why == reasonPull || slices.Contains(pullErrors, why):
		// The error and the back-off alternate, and newer kubelets quote the one in the other.
		cause := waiting.Message
		if why == reasonPull {
			cause = cmp.Or(quotedPullError(cause), w.pullError(pod, container), cause)
		}
		return failing(reasonPull, name+" is in "+reasonPull, cause)
	case slices.Contains(startErrors, why):
		return failing(why, name+" cannot start", waiting.Message)
	}
	return unknown(reasonUnknown, name+" is waiting", waiting.Reason, waiting.Message)
}

func quotedPullError(backOff string) string {
	for _, why := range pullErrors {
		if _, cause, found := strings.Cut(backOff, why+": "); found {
			return cause
		}
	}
	return ""
}

func (w Workload) ofExit(pod *corev1.Pod, container corev1.Container, status corev1.ContainerStatus) Diagnosis {
	name, exit := "Container "+container.Name, lastRun(status)
	exited := fmt.Sprintf("%s exited with code %d", name, exit.ExitCode)
	switch probe := w.failedProbe(pod, container.Name, exit); {
	case exit.Reason == ReasonOutOfMemory:
		return failing(ReasonOutOfMemory, name+" ran out of memory; "+memoryLimit(pod, container, status))
	case exit.Reason == "StartError":
		return failing("RunContainerError", name+" cannot start", exit.Message)
	case exit.Reason == reasonRestartAll:
		return Diagnosis{}
	case slices.Contains(interruptions, exit.Reason):
		return starting(reasonLost, name+" was lost, as when "+nodeOf(pod.Spec.NodeName)+" restarts")
	case status.State.Terminated != nil && !restarts(container, exit):
		return failing(reasonEnded, exited+", and its restartPolicy keeps it from running again, so the pod cannot be ready")
	case probe != "":
		return failing(reasonCrash, fmt.Sprintf("%s was restarted because its %s probe failed", name, probe))
	case !wasShort(exit) && (exit.ExitCode == 0 || exit.ExitCode == sigterm):
		// Its user shut it down, or the kubelet did for a resize.
		return starting(ReasonStarting, exited+", and is restarting")
	}
	return failing(reasonCrash, exited)
}

// memoryLimit prefers the limit in force, since the spec may ask for a resize that has not happened.
func memoryLimit(pod *corev1.Pod, container corev1.Container, status corev1.ContainerStatus) string {
	if limit, limited := ptr.Deref(status.Resources, container.Resources).Limits[corev1.ResourceMemory]; limited {
		return "its limit is " + limit.String()
	}
	if limit, limited := ptr.Deref(pod.Spec.Resources, corev1.ResourceRequirements{}).Limits[corev1.ResourceMemory]; limited {
		return "the pod's limit is " + limit.String()
	}
	return "it has no limit of its own"
}

// restarts reports whether the kubelet runs the container again. A workload's pod always has the policy Always.
func restarts(container corev1.Container, exit *corev1.ContainerStateTerminated) bool {
	for _, rule := range container.RestartPolicyRules {
		codes := rule.ExitCodes
		if codes == nil || slices.Contains(codes.Values, exit.ExitCode) == (codes.Operator == corev1.ContainerRestartRuleOnExitCodesOpIn) {
			return true
		}
	}
	policy := ptr.Deref(container.RestartPolicy, corev1.ContainerRestartPolicyAlways)
	return policy == corev1.ContainerRestartPolicyAlways || policy == corev1.ContainerRestartPolicyOnFailure && exit.ExitCode != 0
}

func isSidecar(initContainer corev1.Container) bool {
	return ptr.Deref(initContainer.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// lastingContainers are those that must run for the pod to be ready.
func lastingContainers(pod *corev1.Pod) []corev1.Container {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return !isSidecar(c) })
	return append(sidecars, pod.Spec.Containers...)
}

// lastRun returns the newest run that has ended, or nil.
func lastRun(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	return cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
}

// wasShort reports whether the run is known to have been too short to be used. An interrupted run has no times.
func wasShort(run *corev1.ContainerStateTerminated) bool {
	return run != nil && !slices.Contains(interruptions, run.Reason) && runDuration(run) < shortRun
}

// runDuration is zero for a container that never started, whose start is given as 1970.
func runDuration(run *corev1.ContainerStateTerminated) time.Duration {
	if run.StartedAt.Unix() <= 0 {
		return 0
	}
	return max(0, run.FinishedAt.Sub(run.StartedAt.Time))
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			if statuses[i].Name == container {
				return statuses[i]
			}
		}
	}
	return corev1.ContainerStatus{}
}
