package workload

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

func TestADeploymentIsReplaceableOnlyIfNoneOfItsOwnPodsHoldsWork(t *testing.T) {
	const (
		deployment = "metadata: {name: logs, uid: ours}"
		ownPod     = "metadata: {labels: {pod-template-hash: abc}, ownerReferences: [{kind: ReplicaSet, name: logs-abc, controller: true}]}"
		idle, busy = "metadata: {name: idle}", "metadata: {name: busy}"
	)
	for name, test := range map[string]struct {
		pods, wantPods []string
		target         string
		want           bool
	}{
		"no pod":                           {want: true},
		"a pod without work":               {pods: []string{idle}, wantPods: []string{"idle"}, want: true},
		"one of two holds work":            {pods: []string{idle, busy}, wantPods: []string{"busy", "idle"}},
		"a pod that is being deleted":      {pods: []string{`metadata: {name: busy, deletionTimestamp: "2026-01-01T00:00:00Z"}`}, want: true},
		"another Deployment's pod":         {pods: []string{"metadata: {name: busy, ownerReferences: [{name: logs-2-abc}]}"}, want: true},
		"a Notebook's pod":                 {pods: []string{"metadata: {name: busy, ownerReferences: [{kind: StatefulSet}]}"}, want: true},
		"only the status knows of a pod":   {target: "status: {readyReplicas: 1}"},
		"scaled to zero":                   {pods: []string{busy}, wantPods: []string{"busy"}, target: "spec: {replicas: 0}", want: true},
		"a Deployment that was never read": {target: "metadata: {uid: adopted}, spec: {replicas: 0}"},
	} {
		var selected []corev1.Pod
		for _, pod := range test.pods {
			selected = append(selected, *fromYAML[corev1.Pod](t, ownPod, pod))
		}
		deployed := NewDeployed(fromYAML[appsv1.Deployment](t, deployment), selected, func(pod *corev1.Pod) bool { return strings.HasPrefix(pod.Name, "idle") })
		var pods []string
		for _, pod := range deployed.Pods {
			pods = append(pods, pod.Name)
		}
		if got := deployed.IsReplaceable(fromYAML[appsv1.Deployment](t, deployment, test.target)); got != test.want || !slices.Equal(pods, test.wantPods) {
			t.Errorf("%s: replaceable is %t, with the pods %v", name, got, pods)
		}
	}
}

func TestALabelIsOnAllPodsUnlessARolloutIsAddingIt(t *testing.T) {
	const inTemplate, rollout = "spec: {template: {metadata: {labels: {owner: a}}}}", "status: {replicas: 2, updatedReplicas: 1}"
	for live, want := range map[string]bool{
		"":                          false,
		inTemplate:                  true,
		inTemplate + ", " + rollout: false,
		inTemplate + ", metadata: {generation: 1}":                false,
		"spec: {selector: {matchLabels: {owner: a}}}, " + rollout: true,
	} {
		if got := AllPodsHaveLabel(fromYAML[appsv1.Deployment](t, "spec: {selector: {}}", live), "owner"); got != want {
			t.Errorf("{%s} gives %t", live, got)
		}
	}
}

func TestWhatADiagnosisMeansForAViewer(t *testing.T) {
	for _, test := range []struct {
		found   diagnosis.Diagnosis
		ready   int32
		warning string
	}{
		{diagnosis.Diagnosis{State: diagnosis.Ready}, 1, ""},
		{diagnosis.Diagnosis{State: diagnosis.Ready, Reason: diagnosis.ReasonOutOfMemory}, 1, "OOMKilled"},
		{diagnosis.Diagnosis{State: diagnosis.Failing, Reason: "CrashLoopBackOff", Failure: true}, 0, "PodNotStarted"},
		{diagnosis.Diagnosis{State: diagnosis.Failing, Reason: diagnosis.ReasonNotCreated}, 0, "PodNotCreated"},
		{diagnosis.Diagnosis{State: diagnosis.Queued, Reason: corev1.PodReasonSchedulingGated}, 0, "SchedulingGated"},
	} {
		deployed := Deployed{Deployment: fromYAML[appsv1.Deployment](t, "status: {readyReplicas: 1}"), Diagnosis: test.found}
		if ready, warning := deployed.ReadyReplicas(), test.found.WarningReason(); ready != test.ready || warning != test.warning {
			t.Errorf("%+v gives %d ready and the warning %q", test.found, ready, warning)
		}
	}
}
