package workspaces_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func warn(t *testing.T, about *corev1.Pod, message string, at time.Time) {
	t.Helper()
	harness.Create(t, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: about.GetNamespace(), GenerateName: "warning-"},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: about.GetNamespace(), Name: about.GetName(), UID: about.GetUID()},
		Type:           corev1.EventTypeWarning, Reason: "FailedMount", Message: message, LastTimestamp: metav1.NewTime(at),
	})
}

func TestStates(t *testing.T) {
	harness.Start(t, binary, harness.Neither, noWebhooks)
	k := createKind(t)

	parallel(t, "a pod's life", func(t *testing.T) {
		w := create(t, k, withImage("manual"))
		pod := harness.Await[corev1.Pod](t, w.Namespace, serverOf(t, w).Name+"-0")
		report := func(status corev1.PodStatus) {
			t.Helper()
			harness.EditStatus(t, pod.Namespace, pod.Name, func(pod *corev1.Pod) { pod.Status = status })
		}
		starting := inState(v1beta1.StatePending, "to become ready")
		await(t, w, starting, func(w *workspace) error {
			got := w.Status.PodTemplatePod
			return harness.Expect(got.Name == pod.Name && len(got.Containers) == 1 && got.Containers[0].Name == "main", "its pod is %+v", got)
		})

		warn(t, pod, "long ago", time.Now().Add(-time.Hour))
		report(corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "no GPU"},
		}})
		await(t, w, inState(v1beta1.StateError, "no GPU"))
		report(corev1.PodStatus{Phase: corev1.PodPending})
		await(t, w, starting)

		warn(t, pod, "no such Secret", time.Now().Add(-time.Minute))
		await(t, w, inState(v1beta1.StateError, "no such Secret"))
		report(corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
			{Name: "main", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}},
		}})
		await(t, w, starting)

		report(corev1.PodStatus{Phase: corev1.PodUnknown})
		await(t, w, inState(v1beta1.StateUnknown, ""))
		report(corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}})
		await(t, w, isRunning)

		edit(t, pod, func(pod *corev1.Pod) { pod.Finalizers = []string{"example.test/hold"} })
		edit(t, w, paused)
		await(t, w, inState(v1beta1.StateTerminating, ""))
		edit(t, pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
		await(t, w, isPaused)
	})

	parallel(t, "a pod that cannot be created", func(t *testing.T) {
		w := newWorkspace(harness.Namespace(t), "mine", k)
		harness.Edit(t, "", w.Namespace, func(n *corev1.Namespace) { n.Labels["pod-security.kubernetes.io/enforce"] = "restricted" })
		harness.Eventually(t, func() error {
			trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "trial"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}}
			return harness.Expect(harness.Cluster.Client.Create(t.Context(), trial, client.DryRunAll) != nil, "the namespace admits any pod")
		})
		harness.Create(t, w)
		await(t, w, inState(v1beta1.StateError, "violates PodSecurity"))
		harness.Edit(t, "", w.Namespace, func(n *corev1.Namespace) { delete(n.Labels, "pod-security.kubernetes.io/enforce") })
		await(t, w, isRunning)
	})
}

func TestOnlyOurOwnObjectsAreWatched(t *testing.T) {
	controller := harness.Start(t, binary, harness.Neither, noWebhooks)
	await(t, create(t, createKind(t)), isRunning)
	harness.Must(t, controller.Stop())

	filters := map[string]string{"pods": nameLabel, "events": "type=Warning", "configmaps": v1beta1.ImageSourceLabel}
	// A watch is logged when it ends.
	harness.Eventually(t, func() error {
		audit, err := os.ReadFile(filepath.Join(harness.Cluster.Dir, "audit.log"))
		harness.Must(t, err)
		seen := map[string]bool{}
		clusterWide := regexp.MustCompile(`"requestURI":"/api/v1/(pods|events|configmaps)(\?[^"]*)?",.*"username":"` + controller.User + `"`)
		for _, request := range clusterWide.FindAllStringSubmatch(string(audit), -1) {
			seen[request[1]] = true
			if !strings.Contains(request[2], url.QueryEscape(filters[request[1]])) {
				t.Fatalf("it asked for %s%s", request[1], request[2])
			}
		}
		return harness.Expect(len(seen) == len(filters), "it asked only for %v", seen)
	})
}
