package workload

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

func TestTrimPodKeepsOnlyWhatIsRead(t *testing.T) {
	for given, want := range map[string]string{
		"spec: {nodeName: a, hostNetwork: true, hostname: b, schedulingGates: [{name: c}]}": "spec: {nodeName: a, hostNetwork: true, schedulingGates: [{name: c}]}",
		"metadata: {labels: {a: b}, managedFields: [{manager: c}]}":                         "metadata: {labels: {a: b}}",
		"status: {containerStatuses: [{name: a, image: b, restartCount: 2}]}":               "status: {containerStatuses: [{name: a, restartCount: 2}]}",

		"spec: {containers: [{name: a, image: b, ports: [{containerPort: 80}], resources: {limits: {cpu: 1, memory: 1Gi}}}]}": "spec: {containers: [{name: a, ports: [{containerPort: 80}]}]}",

		"spec: {containers: [{resources: {limits: {cpu: 1, memory: 1Gi}}}]}, status: {containerStatuses: [{lastState: {terminated: {}}}]}": "spec: {containers: [{resources: {limits: {memory: 1Gi}}}]}, status: {containerStatuses: [{lastState: {terminated: {}}}]}",

		"spec: {containers: [{volumeMounts: [{name: a}, {name: b}]}], volumes: [{name: a, emptyDir: {}}, {name: b, secret: {}}]}": "spec: {containers: [{volumeMounts: [{name: a}]}], volumes: [{name: a, emptyDir: {}}]}",
	} {
		if got, err := TrimPod(fromYAML[corev1.Pod](t, given)); err != nil || !equality.Semantic.DeepEqual(got, fromYAML[corev1.Pod](t, want)) {
			t.Errorf("{%s} gives %v, %v", given, got, err)
		}
	}
}

// About 16,000 volumes fit in a pod. With ten times as many, comparing each mount with each volume takes minutes.
func TestAPodWithManyVolumesIsTrimmedToOne(t *testing.T) {
	for _, count := range []int{16_000, 160_000} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: make([]corev1.Container, 2)}}
		for i := range count {
			name := fmt.Sprint("volume-", i)
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
			pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, ReadOnly: true})
			pod.Spec.Containers[1].VolumeMounts = append(pod.Spec.Containers[1].VolumeMounts, corev1.VolumeMount{Name: name})
		}
		_, err := TrimPod(pod)
		if kept := pod.Spec.Containers; err != nil || len(pod.Spec.Volumes) != 1 || len(kept[0].VolumeMounts) != 0 || len(kept[1].VolumeMounts) != 1 {
			t.Errorf("of %d volumes, %d are kept (%v)", count, len(pod.Spec.Volumes), err)
		}
	}
}
