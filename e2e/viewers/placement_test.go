package viewers_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
)

// useClaim runs someone else's pod with the claim "data" on a node, until it is in the phase.
func useClaim(t *testing.T, namespace, name, nodeName string, phase corev1.PodPhase) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: named(namespace, name), Spec: podWithClaim(harness.ManualImage)}
	pod.Spec.NodeName = nodeName
	harness.Create(t, pod)
	return harness.EditStatus(t, namespace, name, func(pod *corev1.Pod) { pod.Status.Phase = phase })
}

// fillAPage adds 100 pods without the claim, whose names sort before those of its holders.
func fillAPage(t *testing.T, namespace string) {
	t.Helper()
	for i := range 100 {
		harness.Create(t, &corev1.Pod{ObjectMeta: named(namespace, fmt.Sprint("ahead-", i)), Spec: corev1.PodSpec{
			NodeName: "node-z", Containers: []corev1.Container{{Name: "main", Image: harness.ManualImage}},
		}})
	}
}

// schedule puts the one Pod with the label on a node, where it has yet to start.
func schedule(t *testing.T, namespace, label, nodeName string) *corev1.Pod {
	t.Helper()
	var pods []corev1.Pod
	harness.Eventually(t, func() error {
		pods = podsWith(t, namespace, map[string]string{label: "data"})
		return harness.Expect(len(pods) == 1, "there are %d pods", len(pods))
	})
	binding := &corev1.Binding{Target: corev1.ObjectReference{Name: nodeName}}
	harness.Must(t, harness.Cluster.Client.SubResource("binding").Create(t.Context(), &pods[0], binding))
	return &pods[0]
}

func prefers(nodeName string) func(*appsv1.Deployment) error {
	return func(d *appsv1.Deployment) error {
		affinity := d.Spec.Template.Spec.Affinity
		return harness.Expect(placement.Preferred(affinity) == nodeName && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType,
			"it has affinity %v and strategy %v", affinity, d.Spec.Strategy)
	}
}

func TestPlacement(t *testing.T) {
	for _, kind := range []struct {
		controller, label, deployment string
		settings                      []string
		owner                         func(namespace string) client.Object
	}{
		{boards, boardLabel, "data", []string{manualImage, "RWO_PVC_SCHEDULING=True"}, func(namespace string) client.Object {
			return newBoard(namespace, "data", "pvc://data/")
		}},
		{viewers, viewerLabel, "pvcviewer-data", nil, func(namespace string) client.Object {
			viewer := newViewer(namespace, "data")
			viewer.Spec.PodSpec = podWithClaim(harness.ManualImage)
			return viewer
		}},
	} {
		t.Run(kind.controller, func(t *testing.T) {
			controller := harness.Start(t, kind.controller, harness.Neither, kind.settings...)

			t.Run("a new pod prefers the holder's node, and a running one stays as others come and go", func(t *testing.T) {
				namespace := namespaceWithClaim(t)
				useClaim(t, namespace, "finished", "node-z", corev1.PodSucceeded)
				if kind.controller == viewers {
					fillAPage(t, namespace)
				}
				holders := []*corev1.Pod{useClaim(t, namespace, "one", "node-a", corev1.PodRunning), useClaim(t, namespace, "two", "node-a", corev1.PodRunning)}
				owner := kind.owner(namespace)
				harness.Create(t, owner)
				before := harness.Await(t, namespace, kind.deployment, prefers("node-a"))

				harness.EditStatus(t, namespace, schedule(t, namespace, kind.label, "node-a").Name, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodRunning })
				controller.Settle(t)
				for _, holder := range holders {
					harness.Delete(t, holder, client.GracePeriodSeconds(0))
				}
				useClaim(t, namespace, "later", "node-b", corev1.PodRunning)
				poke(t, owner)
				controller.Settle(t)
				checkNotRolled(t, before)
			})

			t.Run("a pod does not follow itself, but does follow a holder that keeps it from starting", func(t *testing.T) {
				namespace := namespaceWithClaim(t)
				owner := kind.owner(namespace)
				harness.Create(t, owner)
				schedule(t, namespace, kind.label, "node-a")
				controller.Settle(t)
				harness.Await(t, namespace, kind.deployment, prefers(""))

				useClaim(t, namespace, "holder", "node-b", corev1.PodRunning)
				poke(t, owner) // in place of the periodic check
				harness.Await(t, namespace, kind.deployment, prefers("node-b"))
				harness.AwaitWarning(t, owner, "VolumeHeldElsewhere", "in use on node node-b")
			})

			t.Run("a missing claim and a failed pull are reported", func(t *testing.T) {
				owner := kind.owner(harness.Namespace(t))
				harness.Create(t, owner)
				harness.AwaitWarning(t, owner, "ClaimNotFound", "PersistentVolumeClaim data")
				harness.EditStatus(t, owner.GetNamespace(), schedule(t, owner.GetNamespace(), kind.label, "node-a").Name, func(pod *corev1.Pod) {
					pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
						Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}},
					}}
				})
				harness.AwaitWarning(t, owner, "PodNotStarted", "ImagePullBackOff")
			})

			t.Run("other people's pods and claims are read only within a namespace", func(t *testing.T) {
				harness.Must(t, controller.Stop()) // a watch is recorded when it ends
				var clusterWide int
				harness.Eventually(t, func() error {
					for _, request := range controller.Requests(t) {
						if kind := request.ObjectRef.Resource; (kind == "pods" || kind == "persistentvolumeclaims") && request.ObjectRef.Namespace == "" {
							if clusterWide++; !strings.Contains(request.RequestURI, "labelSelector=") {
								t.Fatalf("the controller asked for %s", request.RequestURI)
							}
						}
					}
					return harness.Expect(clusterWide > 0, "the watch of its own pods is not recorded")
				})
			})
		})
	}
}
