//go:build node && !unit

package kubelet_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	tensorboardv1alpha1 "github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const (
	boardLabel  = "routing.kubeflow.org/tensorboard"
	viewerLabel = "app.kubernetes.io/part-of"
)

func createBoard(t *testing.T, namespace, logs string) {
	t.Helper()
	create(t, namespace, "kind: Tensorboard\napiVersion: tensorboard.kubeflow.org/v1alpha1\nmetadata: {name: board}\nspec: {logspath: %q}", logs)
}

func createViewer(t *testing.T, namespace string) {
	t.Helper()
	create(t, namespace, `
kind: PVCViewer
apiVersion: kubeflow.org/v1alpha1
metadata: {name: data}
spec: {pvc: data, rwoScheduling: true, networking: {targetPort: 8080, basePrefix: /pvcviewers, rewrite: /}}`)
}

func fetch(t *testing.T, path, text string) {
	t.Helper()
	eventually(t, func() error {
		answer, err := harness.Do(t.Context(), http.MethodGet, harness.Cluster.GatewayURL+path, nil, "")
		return harness.Expect(answer.Status == http.StatusOK && strings.Contains(answer.Body, text), "GET %s gives %d, %v: %.200s", path, answer.Status, err, answer.Body)
	})
}

// onlyPod returns the one pod with the label, once it passes the check.
func onlyPod(t *testing.T, namespace, label string, check func(*corev1.Pod) error) *corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	eventually(t, func() error {
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.HasLabels{label}))
		if len(pods.Items) != 1 {
			return harness.Expect(false, "there are %d pods", len(pods.Items))
		}
		return check(&pods.Items[0])
	})
	return &pods.Items[0]
}

func TestWhatWeGeneratePassesRestrictedPodSecurity(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, restricted)
	makeHome(t, createClaim(t, namespace))
	createBoard(t, namespace, "pvc://data")
	createViewer(t, namespace)
	samples := []string{"jupyterlab", "code-server", "rstudio"}
	for _, sample := range samples {
		createWorkspace(t, namespace, sample, createKind(t, namespace, sample), "")
	}
	fetch(t, "/tensorboard/"+namespace+"/board/data/environment", "/tensorboard_logs")
	fetch(t, "/pvcviewers/"+namespace+"/data/note.txt", "saved work")
	for _, sample := range samples {
		await(t, namespace, sample, inState(v1beta1.StateRunning, ""))
	}
}

func TestAViewerKeepsItsUserUntilItsNamespaceForbidsIt(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	folder := createClaim(t, namespace)
	makeHome(t, folder)
	createBoard(t, namespace, "pvc://data/runs")
	await(t, namespace, "board", func(board *tensorboardv1alpha1.Tensorboard) error {
		conditions := board.Status.Conditions
		return harness.Expect(len(conditions) > 0 && conditions[0].DeploymentState == "FolderNotFound", "its status is %+v", board.Status)
	})
	// This fails if the kubelet has made the folder.
	harness.Must(t, os.Mkdir(filepath.Join(folder, "runs"), 0o755))
	fetch(t, "/tensorboard/"+namespace+"/board/data/environment", "/tensorboard_logs")
	first := onlyPod(t, namespace, boardLabel, podReady(true))
	if user := inPod(t, namespace, first.Name, "id -u"); user != "0" {
		t.Errorf("it runs as %s, and not as its image's user", user)
	}

	key, level, _ := strings.Cut(restricted, "=")
	harness.Edit(t, "", namespace, func(n *corev1.Namespace) { n.Labels[key] = level })
	// A reconcile that shows in the status, and changes nothing else.
	harness.EditStatus(t, namespace, "board", func(board *tensorboardv1alpha1.Tensorboard) { board.Status.ReadyReplicas = 0 })
	await(t, namespace, "board", func(board *tensorboardv1alpha1.Tensorboard) error {
		return harness.Expect(board.Status.ReadyReplicas == 1, "it is not ready")
	})
	if now := onlyPod(t, namespace, boardLabel, podReady(true)); now.UID != first.UID || now.DeletionTimestamp != nil {
		t.Fatal("the running pod was restarted")
	}
	harness.Delete(t, first, client.GracePeriodSeconds(1))
	next := onlyPod(t, namespace, boardLabel, func(pod *corev1.Pod) error {
		return harness.Expect(pod.UID != first.UID && podReady(true)(pod) == nil, "it has no ready successor")
	})
	if user := inPod(t, namespace, next.Name, "id -u"); user != "1000" {
		t.Errorf("its successor runs as %s", user)
	}
}

// The scheduler is real. The second node has no kubelet, and a missing folder stands in for a volume
// that is attached elsewhere. No other test's pod may be scheduled meanwhile.
func TestAViewerGoesToTheHoldersNodeThoughTheSchedulerLikesItLess(t *testing.T) {
	namespace := newNamespace(t)
	createClaim(t, namespace)
	// Without its hostname label, the scheduler's default spreading would favour the node more than the taint deters.
	create(t, "", `
kind: Node
apiVersion: v1
metadata: {name: disliked, labels: {kubernetes.io/hostname: disliked}}
spec: {taints: [{key: disliked, effect: PreferNoSchedule}]}
status: {capacity: {pods: 10, cpu: 1, memory: 1Gi}, conditions: [{type: Ready, status: "True"}]}`)
	t.Cleanup(func() {
		harness.Must(t, harness.Cluster.Client.Delete(context.Background(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "disliked"}}))
	})
	await(t, "", "disliked", func(node *corev1.Node) error {
		return harness.Expect(len(node.Spec.Taints) == 1, "it has the taints %v", node.Spec.Taints)
	})
	create(t, namespace, "kind: Pod\napiVersion: v1\nmetadata: {name: holder}\nspec: {nodeName: disliked, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], %s}",
		containers(shell("server", waitForTerm)))
	holder := harness.EditStatus(t, namespace, "holder", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodRunning })
	on := func(node string) func(*corev1.Pod) error {
		return func(pod *corev1.Pod) error {
			return harness.Expect(pod.Spec.NodeName == node, "it is on %q", pod.Spec.NodeName)
		}
	}
	createViewer(t, namespace)
	moved := onlyPod(t, namespace, viewerLabel, on("disliked"))
	awaitRepeats(t, namespace, "VolumeHeldElsewhere", 1)

	// The requirement does not outlast its reason.
	harness.Delete(t, holder, client.GracePeriodSeconds(0))
	harness.Edit(t, "", "disliked", func(node *corev1.Node) { node.Spec.Unschedulable = true })
	harness.Delete(t, moved, client.GracePeriodSeconds(0))
	onlyPod(t, namespace, viewerLabel, on(nodeName))
}
