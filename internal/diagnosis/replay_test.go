package diagnosis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis/recorded"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// moments returns a recording with its pods as the controllers cache them.
func moments(t *testing.T, name string) []recorded.Moment {
	all := recorded.Moments(t, name)
	for _, moment := range all {
		if moment.Pod != nil {
			_, _ = workload.TrimPod(moment.Pod)
		}
	}
	return all
}

// replay returns each change of the diagnosis.
func replay(t *testing.T, name string) (changes []string) {
	for _, moment := range moments(t, name) {
		changes = append(changes, describe(diagnosis.Of(moment.Workload(), moment.At)))
	}
	return slices.Compact(changes)
}

func TestAFailureKeepsItsCause(t *testing.T) {
	for name, want := range map[string]string{
		"crash-loop":              "CrashLoopBackOff Container server exited with code 1",
		"out-of-memory":           "OOMKilled Container server ran out of memory; its limit is 32Mi",
		"failed-liveness":         "CrashLoopBackOff Container server was restarted because its liveness probe failed",
		"bad-command":             "RunContainerError Container server cannot start: failed to create containerd task",
		"missing-image":           "ImagePullBackOff Container puller is in ImagePullBackOff: failed to pull",
		"missing-secret":          `CreateContainerConfigError Container server cannot start: secret "token" not found`,
		"missing-secret-volume":   `FailedMount FailedMount: MountVolume.SetUp failed for volume "files" : secret "token" not found`,
		"unmountable-volume":      `FailedMount FailedMount: MountVolume.SetUp failed for volume "files" : hostPath type check failed`,
		"refused-by-pod-security": "PodNotCreated The pod cannot be created: create Pod",
		"refused-by-quota":        "PodNotCreated The pod cannot be created: create Pod",
	} {
		changes := replay(t, name)
		failures := slices.DeleteFunc(slices.Clone(changes), func(change string) bool { return change == "Starting" || change == "Ready" })
		if len(failures) != 1 || !strings.HasPrefix(changes[len(changes)-1], "Failing "+want) {
			t.Errorf("%s goes through %q", name, changes)
		}
	}
}

func TestSeveralFailuresAreAllNamedAndTheWorstFirst(t *testing.T) {
	changes := replay(t, "several-failures")
	last := changes[len(changes)-1]
	// Each of the three adds itself once, after the start.
	if len(changes) > 4 || !strings.HasPrefix(last, "Failing ImagePullBackOff Container puller") ||
		!strings.HasSuffix(last, "; Container helper ran out of memory; its limit is 32Mi; Container server exited with code 1") {
		t.Errorf("it goes through %q", changes)
	}
}

func TestWhatIsNoFailure(t *testing.T) {
	for name, want := range map[string][]string{
		"slow-start": {"Starting", "Ready"},
		"queued":     {"Starting", "Queued SchedulingGated The pod is queued in gpus until Kueue admits it", "Starting", "Ready"},
		"slow-stop":  {"Starting", "Ready", "Stopping", "Starting", "Ready"},
	} {
		// The first Event may come before its pod.
		if got := replay(t, name); !slices.Equal(got, want) && !slices.Equal(got, want[1:]) {
			t.Errorf("%s goes through %q", name, got)
		}
	}
}

func TestAnEvictionIsToldForAnHour(t *testing.T) {
	const cause = ` Evicted The pod was evicted: Usage of EmptyDir volume "files" exceeds the limit "1Mi".`
	changes := replay(t, "evicted")
	after := changes[slices.Index(changes, "Ready")+1:]
	if after[len(after)-1] != "Ready"+cause || slices.ContainsFunc(after, func(change string) bool { return !strings.HasSuffix(change, cause) }) {
		t.Errorf("it goes through %q", changes)
	}
	all := moments(t, "evicted")
	last := all[len(all)-1]
	until := diagnosis.Of(last.Workload(), last.At).Until
	if later := diagnosis.Of(last.Workload(), until); later != (diagnosis.Diagnosis{State: diagnosis.Ready}) || until.Sub(last.At) < 50*time.Minute {
		t.Errorf("at %s it is %+v", until, later)
	}
}

func TestAContainerThatOutlivesItsCrashesHasRecovered(t *testing.T) {
	for name, reason := range map[string]string{"crash-loop": "", "out-of-memory": "OOMKilled"} {
		all := moments(t, name)
		again := all[slices.IndexFunc(all, func(m recorded.Moment) bool {
			return m.Pod != nil && workload.IsReady(m.Pod) && m.Pod.Status.ContainerStatuses[0].RestartCount > 0
		})]
		until := diagnosis.Of(again.Workload(), again.At).Until
		if found := diagnosis.Of(again.Workload(), until); found.State != diagnosis.Ready || found.Reason != reason || until.Sub(again.At) > time.Minute {
			t.Errorf("%s: after %s it is %+v", name, until.Sub(again.At), found)
		}
	}
}

// unused replays a recording to a history, and returns its verdict at each moment that the pod is not ready.
func unused(t *testing.T, name string, change func(*corev1.Pod)) (verdicts []bool, since []time.Time) {
	var history diagnosis.History
	for _, moment := range moments(t, name) {
		if moment.Pod == nil {
			continue
		}
		change(moment.Pod)
		history.Observe(moment.Pod, moment.At)
		at, verdict := history.Unused(moment.Pod, moment.At)
		if workload.IsReady(moment.Pod) && verdict {
			t.Errorf("%s: a ready pod is unused", name)
		} else if !workload.IsReady(moment.Pod) {
			verdicts, since = append(verdicts, verdict), append(since, at)
		}
	}
	return slices.Compact(verdicts), slices.CompactFunc(since, time.Time.Equal)
}

func TestAPodThatHoldsNoWorkIsKnownThroughCrashesAndAKubeletsRestart(t *testing.T) {
	sameSecond := func(pod *corev1.Pod) {
		for _, container := range pod.Status.ContainerStatuses {
			if container.State.Running != nil && container.RestartCount == 0 {
				container.State.Running.StartedAt = *pod.Status.StartTime
			}
		}
	}
	for _, name := range []string{"crash-loop", "out-of-memory", "failed-liveness", "bad-command", "crash-with-sidecar", "never-ready"} {
		for _, change := range []func(*corev1.Pod){func(*corev1.Pod) {}, sameSecond} {
			if verdicts, since := unused(t, name, change); !slices.Equal(verdicts, []bool{true}) || len(since) != 1 || since[0].IsZero() {
				t.Errorf("%s is unused: %v, since %v", name, verdicts, since)
			}
		}
	}
	probed := func(pod *corev1.Pod) {
		pod.Annotations = map[string]string{diagnosis.DefaultProbeAnnotation: "server:8888"}
	}
	if verdicts, _ := unused(t, "bad-command", probed); !slices.Equal(verdicts, []bool{true}) {
		t.Errorf("with the default probe, a server that cannot start is unused: %v", verdicts)
	}
	if verdicts, _ := unused(t, "once-ready", func(*corev1.Pod) {}); !slices.Equal(verdicts, []bool{true, false}) {
		t.Errorf("a pod that was ready is unused: %v", verdicts)
	}
	if _, since := unused(t, "queued", func(*corev1.Pod) {}); len(since) != 2 || !since[0].IsZero() {
		t.Errorf("a queued pod has failed to start since %v", since)
	}
}

func TestANewProcessGoesByTheLastStatusAndSparesAPodInDoubt(t *testing.T) {
	withScratch := func(path string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.Spec.Volumes = []corev1.Volume{{Name: "files", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
			pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "files", MountPath: path}}
		}
	}
	for _, c := range []struct {
		name   string
		change func(*corev1.Pod)
		want   bool
	}{
		{"crash-loop", nil, true},
		{"crash-loop", withScratch("/dev/shm"), true},
		{"crash-loop", withScratch("/home/jovyan"), false},
		{"crash-loop", func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].RestartCount = 1 }, false},
		{"crash-with-sidecar", nil, false},
		{"once-ready", nil, false},
		{"missing-image", nil, true},
	} {
		var last *corev1.Pod
		for _, moment := range recorded.Moments(t, c.name) {
			if moment.Pod != nil && !workload.IsReady(moment.Pod) && moment.Pod.DeletionTimestamp == nil {
				last = moment.Pod
			}
		}
		if c.change != nil {
			c.change(last)
		}
		_, _ = workload.TrimPod(last)
		if _, got := new(diagnosis.History).Unused(last, time.Now()); got != c.want {
			t.Errorf("%+v is unused: %t", c, got)
		}
	}
}
