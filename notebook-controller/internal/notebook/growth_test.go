package notebook

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/growth"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Each count is near what the size limits admit.
func TestTheCostOfANotebookIsLinearInEachOfItsLists(t *testing.T) {
	for input, test := range map[string]struct {
		count int
		add   func(meta *metav1.ObjectMeta, pod *corev1.PodSpec, name string)
	}{
		"labels": {10_000, func(meta *metav1.ObjectMeta, _ *corev1.PodSpec, name string) {
			metav1.SetMetaDataLabel(meta, name, "a")
		}},
		"annotations": {10_000, func(meta *metav1.ObjectMeta, _ *corev1.PodSpec, name string) {
			metav1.SetMetaDataAnnotation(meta, name, "a")
		}},
		"arguments": {10_000, func(_ *metav1.ObjectMeta, pod *corev1.PodSpec, name string) {
			pod.Containers[0].Args = append(pod.Containers[0].Args, name)
		}},
		"variables": {5000, func(_ *metav1.ObjectMeta, pod *corev1.PodSpec, name string) {
			pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: name})
		}},
		"containers": {500, func(_ *metav1.ObjectMeta, pod *corev1.PodSpec, name string) {
			pod.Containers = append(pod.Containers, corev1.Container{Name: name})
		}},
		"volumes": {2000, func(_ *metav1.ObjectMeta, pod *corev1.PodSpec, name string) {
			pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name})
			pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name})
		}},
	} {
		t.Run(input, func(t *testing.T) {
			growth.CheckLinear(t, test.count, func(count int) func() {
				notebook := lab()
				for i := range count {
					test.add(&notebook.ObjectMeta, &notebook.Spec.Template.Spec, fmt.Sprint("n", i))
				}
				text, err := json.Marshal(notebook)
				if err != nil {
					t.Fatal(err)
				}
				return func() { createAndEdit(t, text) }
			})
		})
	}
}

// createAndEdit does what reconciles compute for a new Notebook, for its pod, and for a change of its image.
func createAndEdit(t *testing.T, text []byte) {
	notebook, ignore := &v1beta1.Notebook{}, func(string, string) {}
	err := json.Unmarshal(text, notebook)
	if problem, found := specProblem(notebook); found || err != nil {
		t.Fatal(problem, err)
	}
	desiredRoute(notebook, routing.DefaultSettings(), ignore)
	live := desiredServer(notebook, true, ignore).Desired().New()

	template := live.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: container.Name})
	}
	_, _ = workload.TrimPod(pod)
	running := workload.Running{StatefulSet: live, Pod: pod, Diagnosis: diagnosis.Of(diagnosis.Workload{Pods: []*corev1.Pod{pod}}, time.Now())}
	desiredStatus(notebook, findings{Running: running}, time.Now())

	notebook.Spec.Template.Spec.Containers[0].Image = "lab:2"
	edited := desiredServer(notebook, true, ignore).Desired()
	if !edited.TemplateDiffers(live) || !edited.CopyTo(live, workload.CopyOptions{}) {
		t.Error("the new image was not copied")
	}
}
