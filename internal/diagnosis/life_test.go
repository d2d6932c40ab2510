package diagnosis_test

import (
	"strings"
	"testing"
)

// expectation is a workload's fields, and how its diagnosis begins. Only a failure ends in "!".
type expectation struct{ workload, want string }

func check(t *testing.T, cases map[string]expectation) {
	t.Helper()
	for name, c := range cases {
		found := diagnose(t, c.workload)
		want, failure := strings.CutSuffix(c.want, "!")
		if got := describe(found); !strings.HasPrefix(got, want) || !strings.Contains(want, " ") && got != want || found.Failure != failure {
			t.Errorf("%s: got %q, a failure: %t", name, got, found.Failure)
		}
	}
}

func pods(each ...string) string { return "pods: [" + strings.Join(each, ", ") + "]" }

// onNode is a pod with the container a on the node n1.
func onNode(metadata, status string) string {
	return "{metadata: {" + metadata + "}, spec: {nodeName: n1, containers: [{name: a}]}, status: {" + status + "}}"
}

func event(eventType, reason, clock, more string) string {
	return ", events: [{type: " + eventType + ", reason: " + reason + ", lastTimestamp: " + at(clock) + ", " + more + "}]"
}

const (
	isReady   = `phase: Running, conditions: [{type: Ready, status: "True"}]`
	isUnready = `phase: Running, conditions: [{type: Ready, status: "False", reason: ContainersNotReady}]`
)

func TestWhatEndsAPodIsNamed(t *testing.T) {
	const lost = `phase: Running, conditions: [{type: Ready, status: "False"}], containerStatuses: [{name: a, ready: true, state: {running: {}}}]`
	healthy := onNode("", isReady+", startTime: "+at("11:00"))
	shutDown := onNode("", "phase: Failed, reason: Terminated, containerStatuses: [{name: a, state: {terminated: {exitCode: 137}}}]")
	rejected := onNode("", `phase: Failed, reason: UnexpectedAdmissionError, message: "Pod was rejected: no healthy GPU"`)
	rejection := func(clock string) string {
		return event("Warning", "OutOfcpu", clock, "message: full, source: {host: n1}")
	}
	deleted := func(clock, status string) string { return onNode("deletionTimestamp: "+at(clock), status) }
	disrupted := func(reason string) string {
		return deleted("12:00", `phase: Running, conditions: [{type: DisruptionTarget, status: "True", reason: `+reason+", message: text}]")
	}
	check(t, map[string]expectation{
		"a lost node":                    {pods(onNode("", lost)), "Unknown NodeLost Node n1 is not ready"},
		"a lost node, by the phase":      {pods(onNode("", "phase: Unknown")), "Unknown NodeLost Node n1"},
		"deleted on a lost node":         {pods(deleted("11:00", lost)), "Stopping NodeLost Node n1"},
		"stopped on a lost node":         {"stopped: true, " + pods(deleted("11:00", lost)), "Stopping NodeLost Node n1"},
		"replaced on another node":       {pods(deleted("11:00", lost), healthy), "Ready"},
		"a failed probe is no lost node": {pods(onNode("", isUnready)), "Starting"},

		"a node's shutdown":            {pods(shutDown), "Starting NodeShutdown The pod ended because node n1 shut down"},
		"shut down, beside a new pod":  {pods(shutDown, healthy), "Ready"},
		"succeeded, beside a new pod":  {pods(onNode("", "phase: Succeeded"), healthy), "Ready"},
		"shut down, and then stopped":  {"stopped: true, " + pods(shutDown), "Stopped"},
		"finished without a cause":     {pods(onNode("", "phase: Failed")), "Unknown PodUnknown The pod has ended"},
		"rejected by the kubelet":      {pods(rejected), "Failing UnexpectedAdmissionError The pod was rejected by node n1: no healthy GPU!"},
		"rejected, beside a new pod":   {pods(rejected, healthy) + rejection("12:00"), "Ready"},
		"rejected, and already gone":   {pods() + rejection("12:00"), "Failing OutOfcpu The pod was rejected by node n1: full!"},
		"rejected some time ago":       {pods() + rejection("11:58"), "Starting"},
		"preempted by the scheduler":   {pods(disrupted("PreemptionByScheduler")), "Stopping Preempted The pod was preempted: text"},
		"preempted by the kubelet":     {pods(onNode("", "phase: Failed, reason: Preempting, message: text")), "Starting Preempted The pod was preempted: text"},
		"drained":                      {pods(disrupted("EvictionByEvictionAPI")), "Stopping Evicted The pod was evicted from node n1: text"},
		"its node was deleted":         {pods(disrupted("DeletionByPodGC")), "Stopping NodeLost The pod ended because node n1 no longer exists"},
		"just past its grace period":   {pods(deleted("11:59", isReady)), "Stopping"},
		"long past its grace period":   {pods(deleted("11:57", isReady)), "Stopping StuckTerminating The pod's grace period is over, but node n1"},
		"ended, and held by finalizer": {pods(onNode("finalizers: [a/b], deletionTimestamp: "+at("11:00"), "phase: Succeeded")), "Stopping StuckTerminating The pod has ended, but finalizers keep it: a/b"},
	})
}

func TestAWaitForANodeIsAFailureOnlyIfNothingMakesRoom(t *testing.T) {
	unplaced := func(reason, message, since, more string) string {
		return pods("{status: {phase: Pending, " + more + `conditions: [{type: PodScheduled, status: "False", reason: ` + reason +
			", message: " + message + ", lastTransitionTime: " + at(since) + "}]}}")
	}
	const unbound = "pod has unbound immediate PersistentVolumeClaims"
	full := unplaced("Unschedulable", "no GPU", "11:30", "")
	created := func(clock string) string { return "creationTimestamp: " + at(clock) }
	check(t, map[string]expectation{
		"the cluster autoscaler":   {full + event("Normal", "TriggeredScaleUp", "11:50", ""), "Starting AwaitingNode The pod waits for a new node: no GPU"},
		"Karpenter":                {full + event("Normal", "Nominated", "11:50", ""), "Starting AwaitingNode "},
		"a node that never came":   {full + event("Normal", "TriggeredScaleUp", "11:40", ""), "Failing Unschedulable The pod fits no node: no GPU!"},
		"a preemption":             {unplaced("Unschedulable", "no GPU", "11:30", "nominatedNodeName: n2, "), "Starting AwaitingNode The pod waits for room that is being made on node n2"},
		"a new claim":              {unplaced("Unschedulable", unbound, "11:59", ""), "Starting Starting The pod waits for its volume"},
		"a claim that never binds": {unplaced("Unschedulable", unbound, "11:50", ""), "Failing Unschedulable !"},
		"the scheduler's error":    {unplaced("SchedulerError", "text", "11:59", ""), "Starting NotScheduled The scheduler has not placed the pod, and reports SchedulerError: text"},
		"just created":             {pods("{metadata: {" + created("11:59") + "}, status: {phase: Pending}}"), "Starting"},
		"no such scheduler":        {pods("{metadata: {" + created("11:50") + "}, status: {phase: Pending}}"), "Starting NotScheduled No scheduler"},
		"a silent kubelet":         {pods(onNode(created("11:50"), "phase: Pending")), "Unknown NodeLost Node n1 has not taken up the pod"},
		"a readiness gate": {pods(onNode("", `phase: Running, conditions: [{type: Ready, status: "False", reason: ReadinessGatesNotReady}]`)),
			"Starting ReadinessGatesNotReady "},
	})
}

func TestAContainersEndIsJudgedByItsRestartPolicy(t *testing.T) {
	initialized := func(policy, code, status string) string {
		return pods("{spec: {initContainers: [{name: i, restartPolicy: " + policy + "}]}, status: {" + status +
			", initContainerStatuses: [{name: i, state: {terminated: {exitCode: " + code + "}}}]}}")
	}
	ended := func(fields, exit string) string {
		return pods("{spec: {nodeName: n1, containers: [{name: a, " + fields + "}]}, status: {" + isUnready +
			", containerStatuses: [{name: a, state: {terminated: {" + exit + "}}}]}}")
	}
	rule := func(operator string) string {
		return "restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: " + operator + ", values: [42]}}]"
	}
	anHour := ", startedAt: " + at("11:00") + ", finishedAt: " + at("12:00")
	check(t, map[string]expectation{
		"an init container with Never":     {initialized("Never", "0", isReady), "Ready"},
		"an init container with OnFailure": {initialized("OnFailure", "0", isReady), "Ready"},
		"one with Never that fails":        {initialized("Never", "2", "phase: Failed"), "Failing ContainerEnded Container i exited with code 2!"},
		"one with OnFailure that fails":    {initialized("OnFailure", "2", "phase: Pending"), "Failing CrashLoopBackOff Container i exited with code 2!"},
		"a sidecar that ends at once":      {initialized("Always", "0", isUnready), "Failing CrashLoopBackOff Container i exited with code 0!"},
		"a container that is done":         {ended("restartPolicy: OnFailure", "exitCode: 0"), "Failing ContainerEnded !"},
		"a code that a rule lists":         {ended(rule("In"), "exitCode: 42"), "Failing CrashLoopBackOff !"},
		"a code that no rule lists":        {ended(rule("In"), "exitCode: 1"), "Failing ContainerEnded !"},
		"a code that a rule excepts":       {ended(rule("NotIn"), "exitCode: 42"), "Failing ContainerEnded !"},
		"a server that its user shut down": {ended("", "exitCode: 0"+anHour), "Starting Starting Container a exited with code 0, and is restarting"},
		"a crash after an hour":            {ended("", "exitCode: 1"+anHour), "Failing CrashLoopBackOff !"},
		"a reboot, by containerd":          {ended("", "exitCode: 255, reason: Unknown"), "Starting ContainerLost Container a was lost, as when node n1 restarts"},
		"a reboot, by the kubelet":         {ended("", "exitCode: 137, reason: ContainerStatusUnknown"), "Starting ContainerLost "},
	})
}

func TestKubeletsOfEachVersionGiveTheSameCause(t *testing.T) {
	waiting := func(state string) string {
		return pods(onNode("", "phase: Pending, containerStatuses: [{name: a, state: {waiting: {"+state+"}}}]"))
	}
	killed := func(spec, status string) string {
		return pods("{spec: {" + spec + "}, status: {" + isUnready + ", containerStatuses: [{name: a, " + status + "state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}")
	}
	limit := func(size string) string { return "resources: {limits: {memory: " + size + "}}" }
	const denied = "Failing ImagePullBackOff Container a is in ImagePullBackOff: denied!"
	failedPull := event("Warning", "Failed", "11:59", `message: 'Failed to pull image "x": denied', involvedObject: {fieldPath: "spec.containers{a}"}`)
	check(t, map[string]expectation{
		"a pull's error":               {waiting("reason: ErrImagePull, message: denied"), denied},
		"a registry that is down":      {waiting("reason: RegistryUnavailable, message: denied"), denied},
		"a back-off that quotes it":    {waiting(`reason: ImagePullBackOff, message: 'Back-off pulling image "x": ErrImagePull: denied'`), denied},
		"a back-off that does not":     {waiting(`reason: ImagePullBackOff, message: 'Back-off pulling image "x"'`) + failedPull, denied},
		"a restart of all containers":  {waiting("reason: RestartingAllContainers"), "Starting RestartingAllContainers "},
		"a reason that we do not know": {waiting("reason: Hibernating, message: text"), "Unknown PodUnknown Container a is waiting: Hibernating: text"},
		"a resize that is still to come": {killed("containers: [{name: a, "+limit("2Gi")+"}]", limit("1Gi")+", "),
			"Failing OOMKilled Container a ran out of memory; its limit is 1Gi!"},
		"a limit on the whole pod": {killed(limit("3Gi")+", containers: [{name: a}]", ""), "Failing OOMKilled Container a ran out of memory; the pod's limit is 3Gi!"},
	})
}
