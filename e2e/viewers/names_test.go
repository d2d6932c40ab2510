package viewers_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func awaitEchoFrom(t *testing.T, path string, pod *corev1.Pod) harness.Echo {
	t.Helper()
	var echo harness.Echo
	harness.Eventually(t, func() error {
		echo = harness.FetchEcho(t, path, nil)
		return harness.Expect(echo.Pod == pod.Name, "%s is answered by %s, not %s", path, echo.Pod, pod.Name)
	})
	return echo
}

func checkServicesSelectOnePodEach(t *testing.T, namespace string, want int) {
	t.Helper()
	var services corev1.ServiceList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &services, client.InNamespace(namespace)))
	selected := map[string]bool{}
	for _, service := range services.Items {
		pods := podsWith(t, namespace, service.Spec.Selector)
		if len(pods) != 1 {
			t.Fatalf("Service %s selects %d pods by %v", service.Name, len(pods), service.Spec.Selector)
		}
		selected[pods[0].Name] = true
	}
	if len(services.Items) != want || len(selected) != want {
		t.Errorf("%d Services select %v, and there should be %d of each", len(services.Items), selected, want)
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{"notebook-controller", boards, viewers} {
		harness.Start(t, name, harness.Both)
	}

	for _, order := range []string{"NTV", "NVT", "TNV", "TVN", "VNT", "VTN"} {
		t.Run("a Notebook, a Tensorboard and a Viewer share a name, created as "+order, func(t *testing.T) {
			t.Parallel()
			namespace := namespaceWithClaim(t)
			notebook, board := newNotebook(namespace, "same"), newBoard(namespace, "same", "pvc://data/")
			// Labels reach the pods, and must not lead another kind's Service to them.
			board.Labels = map[string]string{
				"statefulset": "same", "notebook-name": "same", boardLabel: "same",
				viewerLabel: "same", "app.kubernetes.io/instance": "pvcviewer-same", "app.kubernetes.io/part-of": "pvc-viewer",
			}
			maps.Copy(notebook.Labels, board.Labels)
			kinds := map[rune]struct {
				object             client.Object
				path, label, value string
			}{
				'N': {notebook, "/notebook/", "notebook-name", "same"},
				'T': {board, "/tensorboard/", boardLabel, "same"},
				'V': {newViewer(namespace, "same"), "/pvcviewers/", "app.kubernetes.io/part-of", "pvc-viewer"},
			}
			for _, letter := range order {
				harness.Create(t, kinds[letter].object)
				harness.Fetch(t, kinds[letter].path+namespace+"/same/", nil, http.StatusOK)
			}
			for _, kind := range kinds {
				awaitEchoFrom(t, kind.path+namespace+"/same/", harness.ReadyPod(t, namespace, kind.label, kind.value))
			}
			checkServicesSelectOnePodEach(t, namespace, len(kinds))
		})
	}

	t.Run("names that no Service can have answer at their own path", func(t *testing.T) {
		t.Parallel()
		namespace := namespaceWithClaim(t)
		names := []string{"1.with.dots", strings.Repeat("a", 52) + "-" + strings.Repeat("b", 10), strings.Repeat("a", 52) + "-" + strings.Repeat("c", 10)}
		for _, name := range names {
			harness.Create(t, newBoard(namespace, name, "s3://bucket"), newViewer(namespace, name))
		}
		for _, name := range names {
			awaitEchoFrom(t, "/tensorboard/"+namespace+"/"+name+"/", harness.ReadyPod(t, namespace, boardLabel, name))
			awaitEchoFrom(t, "/pvcviewers/"+namespace+"/"+name+"/", harness.ReadyPod(t, namespace, viewerLabel, name))
		}
		tooLong := newBoard(namespace, strings.Repeat("a", 64), "s3://bucket")
		harness.Create(t, tooLong)
		harness.AwaitWarning(t, tooLong, "NameTooLong", "metadata.name has 64 characters")
	})

	t.Run("other people's objects are reported and left alone", func(t *testing.T) {
		t.Parallel()
		namespace := namespaceWithClaim(t)
		route := &istiov1.VirtualService{ObjectMeta: named(namespace, "taken")}
		route.Spec.Hosts = []string{"example.test"}
		theirs := []client.Object{route}
		for _, name := range []string{"taken", "pvcviewer-taken"} {
			theirs = append(theirs, idleDeployment(namespace, name, map[string]string{"app": name}))
		}
		board, viewer := newBoard(namespace, "taken", "s3://bucket"), newViewer(namespace, "taken")
		harness.Create(t, append(theirs, board, viewer)...)

		harness.AwaitWarning(t, board, "NameTaken", "Deployment taken belongs to something else")
		harness.AwaitWarning(t, board, "NameTaken", "VirtualService taken belongs to something else")
		harness.AwaitWarning(t, viewer, "NameTaken", "Deployment pvcviewer-taken belongs to something else")
		harness.Await(t, namespace, "taken", boardReady)
		harness.Await(t, namespace, "taken", viewerReady, viewerRouted)
		for _, object := range theirs {
			harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
			if object.GetGeneration() != 1 || len(object.GetOwnerReferences()) > 0 || object.GetLabels()[owned.OwnerKindLabel] != "" {
				t.Errorf("%T %s was changed", object, object.GetName())
			}
		}
	})

	t.Run("an ownerless Deployment with the viewer's labels is adopted, and its pod kept", func(t *testing.T) {
		t.Parallel()
		namespace := namespaceWithClaim(t)
		orphan := idleDeployment(namespace, "pvcviewer-orphan", map[string]string{
			viewerLabel: "orphan", "app.kubernetes.io/instance": "pvcviewer-orphan", "app.kubernetes.io/part-of": "pvc-viewer",
		})
		orphan.Spec.Replicas = new(int32(1))
		harness.Create(t, orphan)
		pod := harness.ReadyPod(t, namespace, viewerLabel, "orphan")
		viewer := newViewer(namespace, "orphan")
		viewer.Spec.PodSpec.Containers[0].WorkingDir = "/elsewhere"
		harness.Create(t, viewer)
		harness.Await(t, namespace, orphan.Name, func(d *appsv1.Deployment) error {
			return harness.Expect(metav1.IsControlledBy(d, viewer), "it has owners %v", d.OwnerReferences)
		})
		awaitEchoFrom(t, "/pvcviewers/"+namespace+"/orphan/", pod)
		checkNotRolled(t, orphan)
	})
}

func idleDeployment(namespace, name string, labels map[string]string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: maps.Clone(labels)}, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(0)),
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podWithClaim(harness.EchoImage)},
	}}
}
