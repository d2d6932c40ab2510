package notebook_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

func repeated(t *testing.T, namespace, name, prefix string) (found []corev1.Event) {
	t.Helper()
	for _, event := range harness.Events(t, harness.Await[v1.Notebook](t, namespace, name)) {
		if strings.HasPrefix(event.Message, prefix) {
			found = append(found, event)
		}
	}
	return found
}

func awaitRepeated(t *testing.T, namespace, name, prefix string) corev1.Event {
	t.Helper()
	harness.Eventually(t, func() error {
		return harness.Expect(len(repeated(t, namespace, name, prefix)) > 0, "%s has no event %q", name, prefix)
	})
	return repeated(t, namespace, name, prefix)[0]
}

func TestEventsAreRepeatedOnce(t *testing.T) {
	controller := harness.Start(t, binary, harness.Sidecar)
	namespace := harness.Namespace(t)
	warn := func(eventName, kind, name, message string) {
		harness.Create(t, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: eventName},
			InvolvedObject: corev1.ObjectReference{Kind: kind, Namespace: namespace, Name: name},
			Type:           corev1.EventTypeWarning, Reason: "FailedMount", Message: message, LastTimestamp: metav1.Now(),
		})
	}
	// An Event named like a Notebook must not stand in its way.
	warn("lab", "Pod", "stranger-0", "not ours")
	serve(t, namespace, "lab")
	hashed := serve(t, namespace, "v1.2")
	warn("deployment", "Deployment", "lab", "not ours")
	warn("pod", "Pod", "lab-0", "no volume")
	warn("hashed", "Pod", hashed.Name, "no volume")

	const message = "Reissued from pod/lab-0: no volume"
	if event := awaitRepeated(t, namespace, "lab", message); event.Type != "Warning" || event.Reason != "FailedMount" || event.Source.Component != binary {
		t.Errorf("it is repeated as %+v", event)
	}
	awaitRepeated(t, namespace, "lab", "Reissued from statefulset/lab: ")
	awaitRepeated(t, namespace, "v1.2", "Reissued from pod/"+hashed.Name)
	awaitRepeated(t, namespace, "v1.2", "Reissued from statefulset/v1-2-")

	harness.Must(t, controller.Stop())
	warn("meanwhile", "Pod", "lab-0", "while it was down")
	controller = harness.Start(t, binary, harness.Sidecar)
	awaitRepeated(t, namespace, "lab", "Reissued from pod/lab-0: while it was down")
	if writes := controller.Writes(t, namespace); len(writes) != 1 {
		t.Errorf("after a restart: %v", writes)
	}

	harness.Edit(t, namespace, "pod", func(event *corev1.Event) { event.LastTimestamp = metav1.NewTime(time.Now().Add(time.Minute)) })
	harness.Eventually(t, func() error {
		events := repeated(t, namespace, "lab", message)
		return harness.Expect(len(events) == 1 && events[0].Count == 2, "a recurrence gives %+v", events)
	})

	t.Log("One that keeps happening is written only every five minutes.")
	began := time.Now()
	for _, minutes := range []int32{2, 3, 4, 7} {
		harness.Edit(t, namespace, "pod", func(event *corev1.Event) {
			event.Count, event.LastTimestamp = minutes, metav1.NewTime(began.Add(time.Duration(minutes)*time.Minute))
		})
	}
	harness.Eventually(t, func() error {
		event := repeated(t, namespace, "lab", message)[0]
		return harness.Expect(event.Count == 3 && event.LastTimestamp.After(began.Add(6*time.Minute)), "a loop gives %+v", event)
	})
	if all := repeated(t, namespace, "lab", "Reissued"); len(all) != 3 {
		t.Errorf("it has %+v", all)
	}
}

func TestKubectlAndTheWebAppFindANotebooksEvents(t *testing.T) {
	harness.Start(t, binary, harness.Sidecar)
	namespace := harness.Namespace(t)
	pod := serve(t, namespace, "lab")
	harness.Create(t, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: "pod"},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: pod.Name},
		Type:           corev1.EventTypeWarning, Reason: "FailedMount", Message: "no volume", LastTimestamp: metav1.Now(),
	})
	const message = "Reissued from pod/lab-0: no volume"
	awaitRepeated(t, namespace, "lab", message)
	out, err := exec.CommandContext(t.Context(), process.Tool("kubectl"), "events", "-n", namespace, "--for", "notebook/lab",
		"--kubeconfig="+harness.Cluster.Kubeconfig, "--cache-dir="+t.TempDir()).CombinedOutput()
	harness.Must(t, harness.Expect(err == nil && strings.Contains(string(out), message), "kubectl events prints %s%v", out, err))

	var listed corev1.EventList
	asTheWebApp := client.MatchingFields{"involvedObject.kind": "Notebook", "involvedObject.name": "lab", "reason": "FailedMount"}
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &listed, client.InNamespace(namespace), asTheWebApp))
	if len(listed.Items) != 1 {
		t.Errorf("the web app finds %v", listed.Items)
	}
}
