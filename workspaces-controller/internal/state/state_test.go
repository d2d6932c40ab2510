package state_test

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/state"
)

const (
	ready   = `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`
	pending = "status: {phase: Pending}"
	rolling = "{spec: {updateStrategy: {type: RollingUpdate}}, status: {updateRevision: new}}"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func at(clock string) string { return `"2030-01-01T` + clock + `:00Z"` }

func warning(reason, clock string) string {
	return "{type: Warning, reason: " + reason + ", message: text, lastTimestamp: " + at(clock) + "}"
}

func waiting(list, name, reason string) string {
	return "status: {phase: Pending, " + list + ": [{name: " + name + ", state: {waiting: {reason: " + reason + "}}}]}"
}

func unscheduled(reason string) string {
	return `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: text, reason: ` + reason + "}]}"
}

func TestEachState(t *testing.T) {
	for name, c := range map[string]struct {
		paused, asks              bool
		server, pod, events, want string
	}{
		"paused":                    {paused: true, server: "{}", events: warning("FailedCreate", "11:59"), want: "Paused"},
		"no StatefulSet":            {want: "Pending Workspace is waiting for its StatefulSet"},
		"no pod":                    {server: "{}", want: "Pending", asks: true},
		"a pod that is refused":     {server: "{}", events: warning("FailedCreate", "11:59"), want: "Error FailedCreate: text", asks: true},
		"a pod that is deleted":     {server: "{}", pod: "{metadata: {deletionTimestamp: " + at("11:59") + "}, " + ready + "}", want: "Terminating"},
		"a pod that a pause ends":   {paused: true, server: "{}", pod: ready, want: "Terminating"},
		"ready":                     {server: rolling, pod: "{metadata: {labels: {controller-revision-hash: new}}, " + ready + "}", events: warning("Failed", "11:59"), want: "Running"},
		"ready, of an old revision": {server: rolling, pod: ready, want: "Pending Workspace is waiting for its pod to be replaced"},
		"broken, of an old one":     {server: rolling, pod: waiting("containerStatuses", "main", "ImagePullBackOff"), want: "Pending"},
		"unschedulable":             {server: "{}", pod: unscheduled("Unschedulable"), want: "Error The pod is not scheduled: Unschedulable: text"},
		"gated":                     {server: "{}", pod: unscheduled("SchedulingGated"), want: "Error"},
		"a scheduler's error":       {server: "{}", pod: unscheduled("SchedulerError"), want: "Error"},
		"a crash loop":              {server: "{}", pod: waiting("containerStatuses", "main", "CrashLoopBackOff"), want: "Error Container main cannot start: CrashLoopBackOff"},
		"a sidecar's image":         {server: "{}", pod: waiting("containerStatuses", "proxy", "ErrImagePull"), want: "Error Container proxy"},
		"an init container's image": {server: "{}", pod: waiting("initContainerStatuses", "init", "ImagePullBackOff"), want: "Error Container init"},
		"being created":             {server: "{}", pod: waiting("containerStatuses", "main", "ContainerCreating"), want: "Pending", asks: true},
		"started, and not ready":    {server: "{}", pod: "status: {phase: Running}", want: "Pending", asks: true},
		"evicted":                   {server: "{}", pod: "status: {phase: Failed, reason: Evicted}", want: "Error The pod failed: Evicted"},
		"on a lost node":            {server: "{}", pod: "status: {phase: Unknown}", want: "Unknown"},
		"killed": {server: "{}", want: "Error Container main exited with code 137: OOMKilled",
			pod: "status: {phase: Running, containerStatuses: [{name: main, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}"},
		"initialised": {server: "{}", want: "Pending", asks: true,
			pod: "status: {phase: Pending, initContainerStatuses: [{name: init, state: {terminated: {exitCode: 0}}}]}"},
	} {
		var running workload.Running
		if c.server != "" {
			running.StatefulSet = fixture.Parse[appsv1.StatefulSet](t, c.server)
		}
		if c.pod != "" {
			running.Pod = fixture.Parse[corev1.Pod](t, c.pod)
		}
		var asked bool
		got := state.Of(c.paused, running, func(client.Object) []corev1.Event {
			asked = true
			return *fixture.Parse[[]corev1.Event](t, "["+c.events+"]")
		}, noon)
		if !strings.HasPrefix(string(got.State)+" "+got.Message, c.want) || asked != c.asks || got.Provisional != (asked && c.events != "") {
			t.Errorf("%s: got %+v, want %s; Events were read: %t", name, got, c.want, asked)
		}
	}
}

func TestOnlyACurrentWarningMakesAnError(t *testing.T) {
	started := "status: {phase: Running, containerStatuses: [{state: {running: {startedAt: " + at("11:55") + "}}}]}"
	for name, c := range map[string]struct{ pod, events, want string }{
		"the latest":               {pending, warning("B", "11:58") + "," + warning("C", "11:59") + "," + warning("A", "11:57"), "C"},
		"an old one":               {pending, warning("A", "11:39"), ""},
		"an old one that recurs":   {pending, `{type: Warning, reason: A, eventTime: "2030-01-01T09:00:00.000000Z", series: {lastObservedTime: "2030-01-01T11:59:00.000000Z"}}`, "A"},
		"one before a Normal":      {pending, warning("A", "11:58") + ", {type: Normal, lastTimestamp: " + at("11:59") + "}", ""},
		"one before the start":     {started, warning("A", "11:54"), ""},
		"one after it":             {started, warning("A", "11:56"), "A"},
		"one before the schedule":  {`status: {phase: Pending, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: ` + at("11:55") + "}]}", warning("A", "11:54"), ""},
		"a slow start's own probe": {started, warning("Unhealthy", "11:59"), ""},
	} {
		running := workload.Running{StatefulSet: &appsv1.StatefulSet{}, Pod: fixture.Parse[corev1.Pod](t, c.pod)}
		got := state.Of(false, running, func(client.Object) []corev1.Event { return *fixture.Parse[[]corev1.Event](t, "["+c.events+"]") }, noon)
		if (got.State == "Error") != (c.want != "") || !strings.HasPrefix(got.Message, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
