package notebook_test

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// largeStatefulSet has 1.2 MB of variables, and no pod.
func largeStatefulSet(namespace, name string, labels map[string]string) *appsv1.StatefulSet {
	container, selector := corev1.Container{Name: "main", Image: harness.EchoImage}, map[string]string{"app": name}
	for i := range 12000 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("V", i), Value: fmt.Sprintf("%088d", i)})
	}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels},
		Spec: appsv1.StatefulSetSpec{
			Replicas: ptr.To[int32](0), Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}},
		},
	}
}

func TestOtherPeoplesLargeObjectsStayUnderAMemoryCap(t *testing.T) {
	namespace := harness.Namespace(t)
	controller := harness.Start(t, binary, harness.Sidecar)
	for i := range 40 {
		var labels map[string]string
		if i%2 == 0 {
			labels = map[string]string{owned.OwnerKindLabel: "notebook.kubeflow.org"}
		}
		theirs := largeStatefulSet(namespace, fmt.Sprint("theirs", i), labels)
		harness.Create(t, theirs)
		t.Cleanup(func() {
			harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Delete(context.Background(), theirs)))
		})
	}
	for round := range 2 {
		if round > 0 {
			harness.Must(t, controller.Stop())
			controller = harness.Start(t, binary, harness.Sidecar)
		}
		for i := range 10 {
			createStopped(t, namespace, fmt.Sprint("new", round, "-", i))
		}
		for i := range 10 {
			harness.Await[corev1.Service](t, namespace, fmt.Sprint("new", round, "-", i))
		}
		controller.Settle(t)
		controller.CheckPeakMemory(t, memoryCapMiB)
	}
}
