package status_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func (s server) checkProbed(t *testing.T, want bool) {
	t.Helper()
	probe := s.pod(t).Spec.Containers[0].ReadinessProbe
	if (probe != nil) != want || want && probe.TCPSocket.Port.IntVal != s.port {
		t.Errorf("%s gave its pod the probe %v", s.controller, probe)
	}
}

// checkHealthy also looks at the Events, which would tell of a failure that has left the status.
func (s server) checkHealthy(t *testing.T) {
	t.Helper()
	for _, event := range harness.Events(t, s.await(t, true, "")) {
		if event.Reason == "PodNotStarted" {
			t.Errorf("%s warned: %s", s.controller, event.Message)
		}
	}
	if _, _, text := s.read(t, s.namespace); strings.Contains(text, "Reconciled False") || strings.Contains(text, "Healthy False") || strings.Contains(text, "The pod") {
		t.Errorf("%s says %s", s.controller, text)
	}
}

func TestEachKindNamesWhatItsPodGoesThrough(t *testing.T) {
	createGateways(t)
	startAll(t, harness.Sidecar)
	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}

	run("a server that does not listen yet", func(t *testing.T) {
		for _, k := range kinds {
			s := k.create(t, "")
			s.checkProbed(t, true)
			pod := s.run(t, "", false)
			// A Tensorboard has a probe of its own.
			if k.controller != board.controller {
				harness.EditStatus(t, s.namespace, pod.Name, func(pod *corev1.Pod) {
					started := &pod.Status.ContainerStatuses[0].State.Running.StartedAt
					*started = metav1.NewTime(started.AddDate(0, 0, -1))
				})
				s.await(t, false, fmt.Sprint("nothing listens on port ", k.port))
			}
			s.run(t, "", true)
			s.checkHealthy(t)
		}
	})

	run("a Notebook that is used only through an extra port", func(t *testing.T) {
		s := notebook.create(t, "")
		pod := s.run(t, "", false)
		s.await(t, false, "nothing listens")
		harness.Edit(t, s.namespace, "mine", func(n *notebookv1.Notebook) {
			n.Labels, n.Annotations = map[string]string{"new": "label"}, map[string]string{"notebooks.kubeflow.org/extra-ports": "4040"}
		})
		harness.Eventually(t, func() error {
			var found discoveryv1.EndpointSliceList
			harness.Must(t, harness.Cluster.Client.List(t.Context(), &found, client.InNamespace(s.namespace), client.HasLabels{discoveryv1.LabelManagedBy}))
			return harness.Expect(slices.ContainsFunc(found.Items, func(slice discoveryv1.EndpointSlice) bool {
				return len(slice.Ports) == 2 && len(slice.Endpoints) == 1 && *slice.Endpoints[0].Conditions.Ready
			}), "no ready endpoint has both ports: %v", found.Items)
		})
		s.await(t, false, "PendingRestart")
		if s.pod(t).UID != pod.UID {
			t.Error("the new label restarted a pod that may hold work")
		}
	})

	// The other two kinds take no init containers from their users.
	run("init containers with a restart policy", func(t *testing.T) {
		for _, k := range []kind{notebook, viewer} {
			s := k.create(t, "{name: once, image: init, restartPolicy: Never}, {name: retried, image: init, restartPolicy: OnFailure}")
			if pod := s.run(t, "", true); pod.Spec.InitContainers[0].RestartPolicy == nil {
				t.Fatal("the pod has lost its restart policy")
			}
			s.checkHealthy(t)
		}
	})

	// A StatefulSet deletes its finished pod.
	run("a finished pod beside a healthy one", func(t *testing.T) {
		for _, s := range serve(t, "rebooted", board, viewer) {
			old := harness.EditStatus(t, s.namespace, s.pod(t).Name, func(pod *corev1.Pod) {
				pod.Status.Phase, pod.Status.Reason, pod.Status.Conditions = corev1.PodFailed, "Terminated", nil
				pod.Status.ContainerStatuses[0].Ready = false
				pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137}}
			})
			s.await(t, false, "")
			s.run(t, "rebooted", true)
			s.checkHealthy(t)
			harness.Await[corev1.Pod](t, s.namespace, old.Name)
		}
	})

	run("a lost node", func(t *testing.T) {
		servers := serve(t, "silent", kinds...)
		// It reports once, and the node controller does the rest.
		harness.Create(t, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "silent"},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		})
		for _, s := range servers {
			s.await(t, false, "Node silent is not ready")
		}
	})
}

func TestTheDefaultProbeWaitsForTheNextStart(t *testing.T) {
	createGateways(t)
	controllers := startAll(t, harness.Sidecar, "DEFAULT_READINESS_PROBE=false")
	servers := serve(t, "", notebook, viewer, workspace)
	for _, controller := range []*harness.Controller{controllers[0], controllers[2], controllers[3]} {
		controller.Settle(t)
	}
	stopAll(t, controllers)

	for _, s := range servers {
		if writes := harness.Start(t, s.controller, harness.Sidecar, "ENABLE_WEBHOOKS=false").Writes(t, s.namespace); len(writes) > 0 {
			t.Errorf("for the setting alone, %s wrote %v", s.controller, writes)
		}
		s.checkProbed(t, false)
	}

	lab, space := servers[0], servers[2]
	pods := []*corev1.Pod{lab.pod(t), space.pod(t)}
	harness.Edit(t, lab.namespace, "mine", func(n *notebookv1.Notebook) { n.Annotations = map[string]string{notebookv1.StopAnnotation: ""} })
	harness.Edit(t, space.namespace, "mine", func(w *v1beta1.Workspace) { w.Spec.Paused = true })
	for _, pod := range pods {
		harness.AwaitGone[corev1.Pod](t, pod.Namespace, pod.Name)
	}
	harness.Edit(t, lab.namespace, "mine", func(n *notebookv1.Notebook) { n.Annotations = nil })
	harness.Edit(t, space.namespace, "mine", func(w *v1beta1.Workspace) { w.Spec.Paused = false })
	lab.checkProbed(t, true)
	space.checkProbed(t, true)
}
