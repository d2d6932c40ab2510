package notebook_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

func setImage(t *testing.T, namespace, name, image string) {
	t.Helper()
	harness.Edit(t, namespace, name, func(notebook *v1.Notebook) { notebook.Spec.Template.Spec.Containers[0].Image = image })
}

func setLabels(t *testing.T, namespace, name string, labels map[string]string) {
	t.Helper()
	harness.Edit(t, namespace, name, func(notebook *v1.Notebook) { notebook.Labels = labels })
}

func TestAPodRestartsOnlyWhenItsOwnerAsks(t *testing.T) {
	namespace := harness.Namespace(t)
	controller := harness.Start(t, binary, harness.Sidecar, "ADD_FSGROUP=false")
	notebook := newNotebook(namespace, "lab", harness.EchoImage)
	notebook.Labels = map[string]string{"old": "1"}
	harness.Create(t, notebook)
	pod := readyPod(t, namespace, "lab")
	unchanged := func(t *testing.T) {
		t.Helper()
		controller.Settle(t)
		checkSamePod(t, pod)
		harness.Await(t, namespace, "lab", hasCondition("PendingRestart", "True", ""))
		if live := harness.Await[appsv1.StatefulSet](t, namespace, "lab"); live.Generation != 1 || live.Labels["old"] != "1" || live.Labels["new"] != "" {
			t.Errorf("the StatefulSet is at generation %d, with labels %v", live.Generation, live.Labels)
		}
	}

	harness.Must(t, controller.Stop())
	controller = harness.Start(t, binary, harness.Sidecar)
	t.Run("not for a new default", unchanged)

	setLabels(t, namespace, "lab", map[string]string{"new": "2"})
	annotate(t, namespace, "lab", "cost-centre", "42")
	t.Run("not for labels and annotations", unchanged)

	setReady := func(ready corev1.ConditionStatus) {
		harness.EditStatus(t, namespace, "lab-0", func(pod *corev1.Pod) {
			pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime = ready, metav1.NewTime(time.Now().Add(time.Minute))
		})
	}
	setReady(corev1.ConditionFalse)
	harness.Await(t, namespace, "lab", hasReady(0))
	t.Run("not when it fails a probe", unchanged)
	setReady(corev1.ConditionTrue)

	t.Run("its next start brings all of that, and keeps others' keys", func(t *testing.T) {
		stop(t, namespace, "lab")
		harness.Await(t, namespace, "lab", hasReady(0), lacksCondition("Ready"))
		harness.Await(t, namespace, "lab", func(live *appsv1.StatefulSet) error {
			return harness.Expect(live.Labels["new"] == "2" && live.Labels["old"] == "", "while stopped, its labels are %v", live.Labels)
		})
		harness.Edit(t, namespace, "lab", func(live *appsv1.StatefulSet) { live.Spec.Template.Labels["theirs"] = "3" })
		start(t, namespace, "lab")
		pod = readyPod(t, namespace, "lab")
		harness.Await(t, namespace, "lab", lacksCondition("PendingRestart"))
		_, stale := pod.Annotations[stopAnnotation]
		if pod.Labels["old"] != "" || pod.Labels["new"] != "2" || pod.Labels["theirs"] != "3" || pod.Annotations["cost-centre"] != "42" || stale || pod.Spec.SecurityContext.FSGroup == nil {
			t.Errorf("the Pod has %v, %v and %+v", pod.Labels, pod.Annotations, pod.Spec.SecurityContext)
		}
	})

	t.Run("a new image restarts it, and a corrected one replaces the stuck Pod", func(t *testing.T) {
		setImage(t, namespace, "lab", harness.MissingImage)
		harness.Await(t, namespace, "lab", func(notebook *v1.Notebook) error {
			waiting := notebook.Status.ContainerState.Waiting
			return harness.Expect(waiting != nil && waiting.Reason == "ImagePullBackOff", "its state is %+v", notebook.Status.ContainerState)
		})
		setImage(t, namespace, "lab", harness.EchoImage)
		readyPod(t, namespace, "lab", pod.UID)
	})
}

const frozenFieldPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets]}]
  validations:
    - {expression: "object.%[2]s == oldObject.%[2]s", message: %[3]s}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// freeze refuses a change to a field of the namespace's StatefulSets, at zero replicas too.
func freeze(t *testing.T, namespace, field, message string) {
	t.Helper()
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(frozenFieldPolicy, namespace, field, message))))
}

func TestALabelThatCannotChangeBlocksNeitherStopNorStart(t *testing.T) {
	harness.Start(t, binary, harness.Sidecar)
	namespace := harness.Namespace(t)
	freeze(t, namespace, "metadata.labels.queue", "the queue is fixed")
	notebook := newNotebook(namespace, "lab", harness.EchoImage)
	notebook.Labels["queue"] = "a"
	harness.Create(t, notebook)
	readyPod(t, namespace, "lab")
	harness.Eventually(t, func() error {
		live := harness.Await[appsv1.StatefulSet](t, namespace, "lab")
		live.Labels["queue"] = "b"
		err := harness.Cluster.Client.Update(t.Context(), live, client.DryRunAll)
		return harness.Expect(err != nil && strings.Contains(err.Error(), "the queue is fixed"), "the policy is not in force: %v", err)
	})

	setLabels(t, namespace, "lab", map[string]string{"queue": "b"})
	stop(t, namespace, "lab")
	harness.AwaitWarning(t, notebook, "StatefulSetFailed", "the queue is fixed")
	start(t, namespace, "lab")
	readyPod(t, namespace, "lab")
	harness.Await(t, namespace, "lab", lacksCondition("Reconciled"))
}
