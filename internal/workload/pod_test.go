package workload

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/growth"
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

// About 16,000 volumes fit in a pod.
func TestAPodWithManyVolumesIsTrimmedToOneWithLinearWork(t *testing.T) {
	growth.CheckLinear(t, 16_000, func(count int) func() {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: make([]corev1.Container, 2)}}
		for i := range count {
			name := fmt.Sprint("volume-", i)
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
			pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, ReadOnly: true})
			pod.Spec.Containers[1].VolumeMounts = append(pod.Spec.Containers[1].VolumeMounts, corev1.VolumeMount{Name: name})
		}
		return func() {
			_, err := TrimPod(pod)
			if kept := pod.Spec.Containers; err != nil || len(pod.Spec.Volumes) != 1 || len(kept[0].VolumeMounts) != 0 || len(kept[1].VolumeMounts) != 1 {
				t.Errorf("of %d volumes, %d are kept (%v)", count, len(pod.Spec.Volumes), err)
			}
		}
	})
}

func TestAnOutsizePodKeepsOnlyWhatShowsWhoseItIsAndThatItHoldsWork(t *testing.T) {
	for input, inflate := range map[string]func(*corev1.Pod){
		"containers": func(pod *corev1.Pod) { pod.Spec.Containers = make([]corev1.Container, 1000) },
		"ports": func(pod *corev1.Pod) {
			pod.Spec.Containers = []corev1.Container{{Ports: make([]corev1.ContainerPort, 50_000)}}
		},
		"labels": func(pod *corev1.Pod) {
			for i := range 30_000 {
				pod.Labels[fmt.Sprint("app.kubernetes.io/", i)] = ""
			}
		},
	} {
		// It has failed the default probe since its start, and may be in use through exec.
		start := metav1.Now()
		unready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: start}
		want := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &start, Conditions: []corev1.PodCondition{unready}}}
		want.Name, want.UID, want.Labels = "lab-0", "1", map[string]string{"statefulset": "lab", "notebook-name": "lab", "controller-revision-hash": "lab-1"}
		want.OwnerReferences = []metav1.OwnerReference{{Name: "lab", Controller: new(true)}}
		pod := want.DeepCopy()
		pod.Annotations = map[string]string{diagnosis.DefaultProbeAnnotation: "server:8888"}
		inflate(pod)
		if _, err := TrimPod(pod); err != nil || !reflect.DeepEqual(pod, want) {
			t.Errorf("with many %s, %d bytes are kept (%v)", input, pod.Size(), err)
		}
		if _, unused := new(diagnosis.History).Unused(pod, time.Now()); unused {
			t.Errorf("with many %s, it holds no work", input)
		}
	}
}
