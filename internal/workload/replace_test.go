package workload

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
)

func queuedServer(queue, image, gpus string) Server {
	server := serverOf(image, image+gpus)
	server.Template.Labels = map[string]string{kueue.QueueLabel: queue}
	server.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"example.test/gpu": resource.MustParse(gpus)}
	return server
}

func TestAQueuedStatefulSetIsReplacedOnlyWhenNoWorkIsAtStake(t *testing.T) {
	waiting := fromYAML[corev1.Pod](t, "spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}]}")
	same, resized := queuedServer("a", "lab:1", "1"), queuedServer("a", "lab:1", "8")
	for name, test := range map[string]struct {
		server            Server
		pod               *corev1.Pod
		edit              func(*appsv1.StatefulSet)
		mayHoldWork, want bool
	}{
		"no change":               {server: same, pod: waiting},
		"another size":            {server: resized, pod: waiting, want: true},
		"another queue":           {server: queuedServer("b", "lab:1", "1"), pod: waiting, want: true},
		"another image":           {server: queuedServer("a", "lab:2", "1"), pod: waiting},
		"the pod may hold work":   {server: resized, pod: &corev1.Pod{}, mayHoldWork: true},
		"a replica is ready":      {server: resized, pod: waiting, edit: func(s *appsv1.StatefulSet) { s.Status.ReadyReplicas = 1 }},
		"a pod is not cached yet": {server: resized, edit: func(s *appsv1.StatefulSet) { s.Status.Replicas = 1 }},
		"it is under no queue":    {server: resized, edit: func(s *appsv1.StatefulSet) { s.Labels = nil }},
		"a webhook set the queue": {server: same, pod: waiting, edit: func(s *appsv1.StatefulSet) { s.Labels[kueue.QueueLabel] = "b" }},
		"it has been stopped":     {server: resized, edit: func(s *appsv1.StatefulSet) { Stop(s) }},
	} {
		live := same.Desired().New()
		if test.edit != nil {
			test.edit(live)
		}
		if got := test.server.Desired().ShouldReplace(Running{StatefulSet: live, Pod: test.pod}, !test.mayHoldWork); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestUnderAQueueOnlyAnEditThatKeepsTheAdmissionRestartsThePod(t *testing.T) {
	for name, test := range map[string]struct {
		server Server
		want   bool
	}{
		"another image":           {queuedServer("a", "lab:2", "1"), true},
		"another limit":           {queuedServer("a", "lab:1", "8"), false},
		"another image and queue": {queuedServer("b", "lab:2", "1"), false},
	} {
		live, desired := queuedServer("a", "lab:1", "1").Desired().New(), test.server.Desired()
		if changed := desired.CopyTo(live, CopyOptions{OwnerLabels: true}); changed != test.want || desired.TemplateDiffers(live) == test.want {
			t.Errorf("%s: changed %t, held %t", name, changed, desired.TemplateDiffers(live))
		}
	}
}

func TestAServerThatNamesAQueueGetsNoDefaultProbe(t *testing.T) {
	for queue, want := range map[string]int32{"gpus": 0, "": 8888} {
		server := queuedServer(queue, "lab:1", "1")
		server.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8888}}
		server.DefaultProbe = true
		if got := probedPort(t, server.Desired().New().Spec.Template); got != want {
			t.Errorf("in the queue %q, port %d is probed", queue, got)
		}
	}
}
