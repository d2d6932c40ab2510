package workload

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestOnlyAnUnreadyPodOfAnOldRevisionIsDeleted(t *testing.T) {
	const (
		rolling = "metadata: {uid: ours, generation: 2}, spec: {updateStrategy: {type: RollingUpdate}}, status: {observedGeneration: 2, updateRevision: new}"
		oldPod  = "metadata: {labels: {controller-revision-hash: old}, ownerReferences: [{uid: ours, controller: true}]}"
		newPod  = "metadata: {labels: {controller-revision-hash: new}}"
	)
	for name, test := range map[string]struct {
		live, pod         string
		outdated, deleted bool
	}{
		"an unready pod of an old revision": {outdated: true, deleted: true},
		"of the current revision":           {pod: newPod},
		"a ready pod":                       {pod: `status: {conditions: [{type: Ready, status: "True"}]}`, outdated: true},
		"a pod that is being deleted":       {pod: `metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}`, outdated: true},
		"an earlier StatefulSet's pod":      {live: "metadata: {uid: successor}", pod: newPod, outdated: true},
		"a pod without a controller":        {pod: "metadata: {ownerReferences: []}", outdated: true},
		"the status is stale":               {live: "metadata: {generation: 3}", outdated: true},
		"updates are on delete":             {live: "spec: {updateStrategy: {type: OnDelete}}"},
		"a partition holds the pod":         {live: "spec: {updateStrategy: {rollingUpdate: {partition: 1}}}"},
		"the StatefulSet has no status yet": {live: `status: {observedGeneration: 0, updateRevision: ""}`},
	} {
		running := Running{StatefulSet: fromYAML[appsv1.StatefulSet](t, rolling, test.live), Pod: fromYAML[corev1.Pod](t, oldPod, test.pod)}
		if outdated, deleted := running.PodIsOutdated(), running.PodBlocksRollout(); outdated != test.outdated || deleted != test.deleted {
			t.Errorf("%s: outdated %t, deleted %t", name, outdated, deleted)
		}
	}
	if none := (Running{}); none.PodIsOutdated() || none.PodBlocksRollout() || none.NeedsValidName() {
		t.Error("a server without a StatefulSet needs something done")
	}
}

func TestAStatefulSetIsRenamedOnlyIfItCanNeverHaveAPod(t *testing.T) {
	tooLong := strings.Repeat("a", 53)
	for _, test := range []struct {
		name, live string
		pod        *corev1.Pod
		want       bool
	}{
		{name: tooLong, want: true},
		{name: "with.dot", want: true},
		{name: tooLong[1:]},
		{name: tooLong, pod: &corev1.Pod{}},
		{name: tooLong, live: "status: {replicas: 1}"},
		{name: tooLong, live: "spec: {replicas: 0}"},
	} {
		live := fromYAML[appsv1.StatefulSet](t, "metadata: {name: "+test.name+"}", test.live)
		if got := (Running{StatefulSet: live, Pod: test.pod}).NeedsValidName(); got != test.want {
			t.Errorf("%+v gives %t", test, got)
		}
	}
}

func TestAnOwnersNameMustFitInALabel(t *testing.T) {
	for length, fits := range map[int]bool{63: true, 64: false} {
		if err := CheckOwnerName(strings.Repeat("a", length)); (err == nil) != fits {
			t.Errorf("%d characters give %v", length, err)
		}
	}
}
