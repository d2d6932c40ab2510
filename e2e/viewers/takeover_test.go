package viewers_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func TestTakeoverChangesNoTemplateAndASecondStartWritesNothing(t *testing.T) {
	const namespace = harness.RecordedNamespace
	ofBoards := harness.Replay(t, "testdata/tensorboards.json")
	ofViewers := harness.Replay(t, "testdata/pvcviewers.json") // its snapshot covers both
	start := func() []*harness.Controller {
		return []*harness.Controller{harness.Start(t, boards, ofBoards.Settings), harness.Start(t, viewers, ofViewers.Settings)}
	}
	first := start()
	for _, name := range []string{"on-pvc", "on-gcs", "on-s3"} {
		harness.Await(t, namespace, name, boardReady)
	}
	harness.Await(t, namespace, "data", viewerReady, viewerRouted, viewerAt("/pvcviewers/team/data/"))
	harness.Await(t, namespace, "unrouted", viewerReady, viewerAt(""))

	for _, controller := range first {
		patched := map[string]int{}
		for _, write := range controller.Writes(t, namespace) {
			if patched[write.String()]++; write.Verb != "patch" || write.ResponseStatus.Code != http.StatusOK || patched[write.String()] > 1 {
				t.Errorf("takeover may patch each object once, but it did: %s", write)
			}
		}
		harness.Must(t, controller.Stop())
	}
	ofViewers.CheckUndisturbed(t)
	for _, child := range slices.Concat(ofBoards.Children, ofViewers.Children) {
		harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(child), child))
		if child.GetLabels()[owned.OwnerKindLabel] == "" || len(child.GetOwnerReferences()) != 1 {
			t.Errorf("%s %s is not adopted: %v %v", child.GetKind(), child.GetName(), child.GetLabels(), child.GetOwnerReferences())
		}
	}
	if strategy := harness.Await[appsv1.Deployment](t, namespace, "on-pvc").Spec.Strategy; strategy.Type != appsv1.RecreateDeploymentStrategyType {
		t.Errorf("the Deployment that mounts a claim has strategy %v", strategy)
	}

	for _, controller := range start() {
		if writes := controller.Writes(t, namespace); len(writes) > 0 {
			t.Errorf("a second start wrote %v", writes)
		}
	}
	ofViewers.CheckUndisturbed(t)
}

// asKubeflowLeftIt creates the owner and a copy of the recorded Deployment with the given name, and
// returns that once its Pod is ready.
func asKubeflowLeftIt(t *testing.T, owner client.Object, recording, name string) *appsv1.Deployment {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", recording))
	harness.Must(t, err)
	var file struct{ Children []*unstructured.Unstructured }
	harness.Must(t, json.Unmarshal(text, &file))
	child := file.Children[slices.IndexFunc(file.Children, func(child *unstructured.Unstructured) bool {
		return child.GetKind() == "Deployment" && child.GetName() == name
	})]
	harness.Create(t, owner)
	references := child.GetOwnerReferences()
	references[0].UID = owner.GetUID()
	child.SetOwnerReferences(references)
	child.SetNamespace(owner.GetNamespace())
	harness.Create(t, child)
	return harness.Await(t, owner.GetNamespace(), name, func(d *appsv1.Deployment) error {
		return harness.Expect(d.Status.ReadyReplicas == 1, "it is not ready")
	})
}

func TestTakeoverOfTensorboardsThatDrifted(t *testing.T) {
	namespace := namespaceWithClaim(t)
	asKubeflowLeftIt(t, newBoard(namespace, "on-s3", "s3://bucket/edited"), "tensorboards.json", "on-s3")
	outdated := harness.ReadyPod(t, namespace, "app", "on-s3")
	relabelled := newBoard(namespace, "on-pvc", " pvc://logs//runs/a/\n")
	relabelled.Labels = map[string]string{"added": "later"}
	kept := asKubeflowLeftIt(t, relabelled, "tensorboards.json", "on-pvc")
	keptPod := harness.ReadyPod(t, namespace, "app", "on-pvc")
	refused := asKubeflowLeftIt(t, newBoard(namespace, "on-gcs", "relative/runs"), "tensorboards.json", "on-gcs")
	controller := harness.Start(t, boards, harness.Ambient, "TENSORBOARD_IMAGE="+harness.EchoImage, "TENSORBOARD_REQUESTS=cpu=100m")

	t.Run("a pod that serves an outdated logspath is replaced", func(t *testing.T) {
		pod := harness.ReadyPod(t, namespace, "app", "on-s3", outdated.UID)
		if args := pod.Spec.Containers[0].Args; args[0] != "--logdir=s3://bucket/edited" {
			t.Errorf("its arguments are %q", args)
		}
		awaitEchoFrom(t, "/tensorboard/"+namespace+"/on-s3/", pod)
	})
	t.Run("a pod whose logspath we refuse keeps serving", func(t *testing.T) {
		harness.Await(t, namespace, "on-gcs", boardIs("InvalidSpec", "Available"))
		awaitEchoFrom(t, "/tensorboard/"+namespace+"/on-gcs/", harness.ReadyPod(t, namespace, "app", "on-gcs"))
		checkNotRolled(t, refused)
	})
	t.Run("labels, image, resources and spelling restart nothing", func(t *testing.T) {
		harness.Await(t, namespace, "on-pvc", boardReady)
		checkNotRolled(t, kept)
	})
	t.Run("the Service leaves out a Notebook's pod with the same app label", func(t *testing.T) {
		harness.Start(t, "notebook-controller", harness.Ambient)
		harness.Create(t, newNotebook(namespace, "on-pvc"))
		awaitEchoFrom(t, "/notebook/"+namespace+"/on-pvc/", harness.ReadyPod(t, namespace, "notebook-name", "on-pvc"))
		awaitEchoFrom(t, "/tensorboard/"+namespace+"/on-pvc/", keptPod)
		checkServicesSelectOnePodEach(t, namespace, 4)
		checkQuiet(t, controller, relabelled)
		checkNotRolled(t, kept)
	})
	t.Run("the Service follows a rollout restart", func(t *testing.T) {
		old := harness.ReadyPod(t, namespace, "app", "on-gcs")
		harness.Edit(t, namespace, "on-gcs", restartRollout)
		awaitEchoFrom(t, "/tensorboard/"+namespace+"/on-gcs/", harness.ReadyPod(t, namespace, "app", "on-gcs", old.UID))
	})
	t.Run("what was held back arrives at the next start", func(t *testing.T) {
		harness.Edit(t, namespace, "on-pvc", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
		pod := harness.ReadyPod(t, namespace, boardLabel, "on-pvc")
		if server := pod.Spec.Containers[0]; server.Image != harness.EchoImage || server.Resources.Requests.Cpu().String() != "100m" || pod.Labels["added"] != "later" {
			t.Errorf("the new pod has %v and %+v", pod.Labels, server)
		}
		awaitEchoFrom(t, "/tensorboard/"+namespace+"/on-pvc/", pod)
	})
}

func restartRollout(d *appsv1.Deployment) {
	metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, "kubectl.kubernetes.io/restartedAt", "2025-01-01T00:00:00Z")
}
