package diagnosis_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

// neverListening is a pod with the default probe that has been unready since it started at 11:00.
func neverListening(server string) string {
	return onNode(`annotations: {`+diagnosis.DefaultProbeAnnotation+`: "a:8888"}`, "phase: Running, startTime: "+at("11:00")+
		`, conditions: [{type: Ready, status: "False", reason: ContainersNotReady, lastTransitionTime: `+at("11:00")+"}], containerStatuses: [{name: a, "+server+"}]")
}

func runningSince(clock string) string { return "state: {running: {startedAt: " + at(clock) + "}}" }

func TestAServerThatDoesNotListenIsNotReadyAndNoFailure(t *testing.T) {
	const message = " Container a runs, but nothing listens on port 8888"
	check(t, map[string]expectation{
		"at first":                      {pods(neverListening(runningSince("12:00"))), "Starting Starting" + message},
		"after a minute":                {pods(neverListening(runningSince("11:59"))), "Starting NotListening" + message},
		"before its startup probe ends": {pods(neverListening("started: false, " + runningSince("11:00"))), "Starting"},
	})
}

func TestFailingTheDefaultProbeNeverShowsThatAPodHoldsNoWork(t *testing.T) {
	crashed := func(restarts int, from, to string) string {
		return fmt.Sprintf("restartCount: %d, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, startedAt: %s, finishedAt: %s}}", restarts, at(from), at(to))
	}
	const noImage = "state: {waiting: {reason: ImagePullBackOff}}"
	for name, c := range map[string]struct {
		versions []string
		unused   bool
	}{
		"it never started":               {[]string{noImage}, true},
		"it runs":                        {[]string{noImage, runningSince("11:00")}, false},
		"it runs, seen by a new process": {[]string{runningSince("11:00")}, false},
		"it crashed at once":             {[]string{runningSince("11:00"), crashed(0, "11:00", "11:00")}, true},
		"it crashed at once, twice":      {[]string{crashed(0, "11:00", "11:00"), crashed(1, "11:05", "11:05")}, true},
		"it ran long":                    {[]string{runningSince("11:00"), crashed(0, "11:00", "11:30")}, false},
		"it ran long, and then briefly":  {[]string{crashed(0, "11:00", "11:30"), crashed(1, "11:30", "11:30")}, false},
		"a run was missed":               {[]string{runningSince("11:00"), crashed(1, "11:30", "11:30")}, false},
		"a reboot hid its length":        {[]string{runningSince("11:00"), "state: {terminated: {exitCode: 255, reason: Unknown}}"}, false},
	} {
		var history diagnosis.History
		var pod *corev1.Pod
		for _, version := range c.versions {
			pod = new(parse[corev1.Pod](t, neverListening(version)))
			history.Observe(pod, noon)
		}
		if _, unused := history.Unused(pod, noon); unused != c.unused {
			t.Errorf("%s: unused is %t", name, unused)
		}
	}
}
