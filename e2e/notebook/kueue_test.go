package notebook_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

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

// freeze refuses a change to a field of the namespace's StatefulSets, at zero replicas too, as Kueue's webhook does.
func freeze(t *testing.T, namespace, field, message string) {
	t.Helper()
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(frozenFieldPolicy, namespace, field, message))))
}

func TestAResizedNotebookStartsAgainUnderKueue(t *testing.T) {
	namespace := harness.Namespace(t)
	freeze(t, namespace, "spec.template.spec.containers[0].resources", "the requests are frozen")
	controller := harness.Start(t, binary, harness.Sidecar)
	request := func(spec *corev1.PodSpec, memory string) {
		spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)}
	}
	notebook := newNotebook(namespace, "lab", harness.EchoImage)
	notebook.Labels[diagnosis.QueueLabel] = "gpus"
	request(&notebook.Spec.Template.Spec, "1Gi")
	harness.Create(t, notebook)
	small := readyPod(t, namespace, "lab")
	var first *appsv1.StatefulSet
	harness.Eventually(t, func() error {
		first = harness.Await[appsv1.StatefulSet](t, namespace, "lab")
		request(&first.Spec.Template.Spec, "3Gi")
		err := harness.Cluster.Client.Update(t.Context(), first.DeepCopy(), client.DryRunAll)
		return harness.Expect(err != nil && strings.Contains(err.Error(), "are frozen"), "the policy is not in force: %v", err)
	})

	harness.Edit(t, namespace, "lab", func(notebook *v1.Notebook) { request(&notebook.Spec.Template.Spec, "2Gi") })
	shows(t, namespace, "lab", "StatefulSetFailed", "are frozen")
	checkSamePod(t, small)

	harness.Edit(t, namespace, small.Name, func(pod *corev1.Pod) { pod.Finalizers = []string{"example.test/hold"} })
	annotate(t, namespace, "lab", stopAnnotation, "")
	harness.Await(t, namespace, small.Name, func(pod *corev1.Pod) error { return harness.Expect(pod.DeletionTimestamp != nil, "it is not ending") })
	start(t, namespace, "lab")
	controller.Settle(t)
	if harness.Await[appsv1.StatefulSet](t, namespace, "lab").UID != first.UID {
		t.Error("the StatefulSet was replaced while it had a pod")
	}
	harness.Edit(t, namespace, small.Name, func(pod *corev1.Pod) { pod.Finalizers = nil })

	if memory := readyPod(t, namespace, "lab", small.UID).Spec.Containers[0].Resources.Requests.Memory(); memory.String() != "2Gi" {
		t.Errorf("the new pod asks for %s", memory)
	}
	harness.Await(t, namespace, "lab", lacksCondition("Reconciled"))
}
