package viewers_test

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

// recorded is an owner whose children Kubeflow's controller really made.
type recorded struct {
	file, name, path string
	owner            func(namespace string) client.Object
}

var (
	recordedBoard = recorded{"testdata/tensorboards.json", "on-s3", "/tensorboard/", func(namespace string) client.Object {
		return newBoard(namespace, "on-s3", "s3://bucket/runs")
	}}
	recordedViewer = recorded{"testdata/pvcviewers.json", "data", "/pvcviewers/", func(namespace string) client.Object {
		return newViewer(namespace, "data")
	}}
	recordedNotebook = recorded{"../notebook/testdata/takeover.json", "minimal", "/notebook/", func(namespace string) client.Object {
		notebook := &notebookv1.Notebook{ObjectMeta: named(namespace, "minimal")}
		notebook.Spec.Template.Spec.Containers = []corev1.Container{{Name: "minimal", Image: "example.test/jupyter:1"}}
		return notebook
	}}
)

// createOwnerless creates the workload, Service and route without their owner, with the texts replaced in
// pairs. It returns them once the pod is ready.
func (r recorded) createOwnerless(t *testing.T, namespace string, objectLabels labels.Set, replacements ...string) ([]*unstructured.Unstructured, *corev1.Pod) {
	t.Helper()
	text, err := os.ReadFile(r.file)
	harness.Must(t, err)
	var file struct{ Children []*unstructured.Unstructured }
	harness.Must(t, json.Unmarshal(text, &file))
	children := slices.DeleteFunc(file.Children, func(child *unstructured.Unstructured) bool { return child.GetOwnerReferences()[0].Name != r.name })
	replacements = append(slices.Clone(replacements), "team", namespace, "example.test/filebrowser:2", harness.EchoImage)
	for _, child := range children {
		text, err := child.MarshalJSON()
		harness.Must(t, err)
		harness.Must(t, child.UnmarshalJSON([]byte(strings.NewReplacer(replacements...).Replace(string(text)))))
		child.SetOwnerReferences(nil)
		child.SetLabels(labels.Merge(child.GetLabels(), objectLabels))
		harness.Create(t, child)
	}
	var pods []corev1.Pod
	harness.Eventually(t, func() error {
		pods = podsWith(t, namespace, nil)
		return harness.Expect(len(pods) == 1 && pods[0].Status.Phase == corev1.PodRunning, "no pod runs")
	})
	return children, &pods[0]
}

func templateOf(workload *unstructured.Unstructured) map[string]any {
	template, _, _ := unstructured.NestedMap(workload.Object, "spec", "template")
	return template
}

func TestObjectsWithoutAnOwner(t *testing.T) {
	for _, name := range []string{"notebook-controller", boards, viewers} {
		harness.Start(t, name, harness.Both)
	}

	for _, r := range []recorded{recordedBoard, recordedViewer, recordedNotebook} {
		t.Run("what Kubeflow made for "+r.path+" is adopted after a restore", func(t *testing.T) {
			t.Parallel()
			namespace := namespaceWithClaim(t)
			children, pod := r.createOwnerless(t, namespace, labels.Set{"velero.io/restore-name": "nightly"})
			template := templateOf(children[0])
			owner := r.owner(namespace)
			harness.Create(t, owner)
			for _, child := range children {
				harness.Eventually(t, func() error {
					harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(child), child))
					return harness.Expect(metav1.IsControlledBy(child, owner), "the %s is not adopted", child.GetKind())
				})
			}
			awaitEchoFrom(t, r.path+namespace+"/"+r.name+"/", pod)
			if !reflect.DeepEqual(templateOf(children[0]), template) {
				t.Errorf("the template became %v", templateOf(children[0]))
			}
			checkServicesSelectOnePodEach(t, namespace, 1)
		})
	}

	t.Run("a Deployment with only a Tensorboard's name, selector and container name is left alone", func(t *testing.T) {
		t.Parallel()
		namespace, selector := harness.Namespace(t), map[string]string{"app": "tensorboard"}
		theirs := &appsv1.Deployment{ObjectMeta: named(namespace, "tensorboard")}
		theirs.Spec.Selector, theirs.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: selector}, selector
		theirs.Spec.Template.Spec.Containers = []corev1.Container{{Name: "tensorboard", Image: harness.EchoImage}}
		harness.Create(t, theirs)
		board := newBoard(namespace, "tensorboard", "s3://bucket/runs")
		harness.Create(t, board)
		harness.Await(t, namespace, board.Name, boardReady)
		if owners := harness.Await[appsv1.Deployment](t, namespace, theirs.Name).OwnerReferences; len(owners) > 0 {
			t.Fatalf("it would be deleted with %v", owners)
		}
		checkServicesSelectOnePodEach(t, namespace, 1)
		checkNotRolled(t, theirs)
	})

	helm := labels.Set{"app.kubernetes.io/managed-by": "Helm"}
	for name, theirs := range map[string]struct {
		recorded
		labels       labels.Set
		replacements []string
	}{
		"a chart's copy of a Tensorboard":    {recordedBoard, helm, nil},
		"a chart's copy of a viewer":         {recordedViewer, helm, nil},
		"a chart's copy of a Notebook":       {recordedNotebook, helm, nil},
		"a TensorBoard with its own command": {recordedBoard, nil, []string{"/usr/local/bin/tensorboard", "tensorboard"}},
		"a TensorBoard without an affinity":  {recordedBoard, nil, []string{`"affinity":{},`, ""}},
		"a server without NB_PREFIX":         {recordedNotebook, nil, []string{"NB_PREFIX", "BASE_URL"}},
		"a server with a serviceName":        {recordedNotebook, nil, []string{`"serviceName":""`, `"serviceName":"peers"`}},
	} {
		t.Run(name+" is left alone, and gets none of our requests", func(t *testing.T) {
			t.Parallel()
			namespace := namespaceWithClaim(t)
			children, theirPod := theirs.createOwnerless(t, namespace, theirs.labels, theirs.replacements...)
			owner := theirs.owner(namespace)
			harness.Create(t, owner)
			harness.AwaitWarning(t, owner, "NameTaken", "VirtualService")

			var ownPod *corev1.Pod
			harness.Eventually(t, func() error {
				pods := slices.DeleteFunc(podsWith(t, namespace, nil), func(pod corev1.Pod) bool { return pod.UID == theirPod.UID })
				if len(pods) == 1 {
					ownPod = &pods[0]
				}
				return harness.Expect(ownPod != nil, "there are %d other pods", len(pods))
			})
			awaitEchoFrom(t, theirs.path+namespace+"/"+theirs.name+"/", ownPod)
			var services corev1.ServiceList
			harness.Must(t, harness.Cluster.Client.List(t.Context(), &services, client.InNamespace(namespace)))
			for _, service := range services.Items {
				// A Notebook's pod has the label that any copy of its StatefulSet selects by.
				if metav1.IsControlledBy(&service, owner) || children[0].GetKind() == "Deployment" {
					if selected := podsWith(t, namespace, service.Spec.Selector); len(selected) != 1 {
						t.Errorf("Service %s selects %d pods", service.Name, len(selected))
					}
				}
			}
			for _, child := range children {
				harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(child), child))
				if child.GetGeneration() > 1 || len(child.GetOwnerReferences()) > 0 {
					t.Errorf("their %s was changed", child.GetKind())
				}
			}
		})
	}

	t.Run("our Deployment under its hashed name is adopted again", func(t *testing.T) {
		t.Parallel()
		namespace := namespaceWithClaim(t)
		recordedBoard.createOwnerless(t, namespace, helm)
		board := recordedBoard.owner(namespace)
		harness.Create(t, board)
		pod := harness.ReadyPod(t, namespace, boardLabel, board.GetName())
		harness.Await(t, namespace, board.GetName(), boardReady)
		before := harness.Await[appsv1.Deployment](t, namespace, pod.Labels["app"])
		harness.Delete(t, board, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		board = recordedBoard.owner(namespace)
		harness.Eventually(t, func() error { return harness.Cluster.Client.Create(t.Context(), board) })
		harness.Await(t, namespace, board.GetName(), boardReady)
		checkNotRolled(t, before)
		checkServicesSelectOnePodEach(t, namespace, 2)
	})
}
