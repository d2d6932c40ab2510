package diagnosis_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func at(clock string) string { return `"2030-01-01T` + clock + `:00Z"` }

func parse[T any](t *testing.T, text string) (parsed T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// diagnose takes the fields of a workload, whose pods it trims as the controllers' caches do.
func diagnose(t *testing.T, fields string) diagnosis.Diagnosis {
	t.Helper()
	observed := parse[diagnosis.Workload](t, "{"+fields+"}")
	for _, pod := range observed.Pods {
		_, _ = workload.TrimPod(pod)
	}
	return diagnosis.Of(observed, noon)
}

func describe(found diagnosis.Diagnosis) string {
	return strings.TrimSpace(string(found.State) + " " + found.Reason + " " + found.Message)
}

// These are the cases that one node cannot show.
func TestWhatWasNotRecorded(t *testing.T) {
	const (
		ready   = `{status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
		pending = "{status: {phase: Pending}}"
		noImage = "{spec: {containers: [{name: a}]}, status: {phase: Pending, containerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull}}}]}}"
	)
	evicted := `{status: {phase: Failed, reason: Evicted, message: low, conditions: [{type: Ready, status: "False", lastTransitionTime: ` + at("11:30") + "}]}}"
	initialized := func(state string) string {
		return "{spec: {initContainers: [{name: a}]}, status: {phase: Pending, initContainerStatuses: [{name: a, state: {terminated: " + state + "}}]}}"
	}
	warning := func(name, reason, clock string) string {
		return "{metadata: {name: " + name + "}, type: Warning, reason: " + reason + ", message: text, lastTimestamp: " + at(clock) + "}"
	}
	for name, c := range map[string]struct{ workload, want string }{
		"stopped":                   {"stopped: true, refusal: quota", "Stopped"},
		"stopping":                  {"stopped: true, pods: [" + ready + "]", "Stopping"},
		"an outdated failure":       {"outdated: true, pods: [" + noImage + "]", "Starting"},
		"a refused Deployment":      {"refusal: quota", "Failing PodNotCreated The pod cannot be created: quota"},
		"a rollout that fails":      {"pods: [" + noImage + ", " + ready + "]", "Ready ImagePullBackOff Container a is in ImagePullBackOff"},
		"an evicted pod, kept":      {"pods: [" + evicted + ", " + pending + "]", "Starting Evicted The pod was evicted: low"},
		"refused by the kubelet":    {"pods: [{status: {phase: Failed, reason: OutOfcpu}}]", "Failing OutOfcpu The pod failed: OutOfcpu"},
		"initialized":               {"pods: [" + initialized("{exitCode: 0}") + "]", "Starting"},
		"an init container's crash": {"pods: [" + initialized("{exitCode: 2}") + "]", "Failing CrashLoopBackOff Container a exited with code 2"},
		"unschedulable": {`pods: [{status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no GPU}]}}]`,
			"Failing Unschedulable The pod fits no node: no GPU"},
		"an old Warning": {"pods: [" + pending + "], events: [" + warning("a", "FailedMount", "11:39") + "]", "Starting"},
		"a Warning before a pull": {"pods: [" + pending + "], events: [" + warning("a", "FailedMount", "11:58") + ", {type: Normal, lastTimestamp: " + at("11:59") + "}]",
			"Starting"},
		"two that take turns": {"pods: [" + pending + "], events: [" + warning("b", "FailedMount", "11:59") + ", " + warning("a", "FailedAttachVolume", "11:58") + "]",
			"Failing FailedAttachVolume FailedAttachVolume: text"},
		"one that has ended": {"pods: [" + pending + "], events: [" + warning("b", "FailedMount", "11:59") + ", " + warning("a", "FailedAttachVolume", "11:50") + "]",
			"Failing FailedMount FailedMount: text"},
	} {
		if got := describe(diagnose(t, c.workload)); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAPodThatMayHaveBeenReadyUnseenIsInDoubt(t *testing.T) {
	unready := func(phase, since string) *corev1.Pod {
		return new(parse[corev1.Pod](t, "status: {phase: "+phase+", startTime: "+at("11:00")+`, conditions: [{type: Ready, status: "False", lastTransitionTime: `+at(since)+"}]}"))
	}
	for name, later := range map[string]*corev1.Pod{
		"a watch that missed its readiness": unready("Running", "11:30"),
		"a node that rebooted":              unready("Pending", "11:30"),
		"running, without any time":         {Status: corev1.PodStatus{Phase: corev1.PodRunning}},
	} {
		var history diagnosis.History
		history.Observe(unready("Running", "11:00"), noon)
		if _, unused := history.Unused(later, noon); unused {
			t.Errorf("%s: it is unused", name)
		}
	}
}
