package workspaces_test

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestAWorkspaceThatIsTooLargeIsRefusedOrKeepsItsPodAndCanBePausedAndCulled(t *testing.T) {
	const cause = "over the limit of 128 KiB"
	inflate := func(w *workspace) {
		w.Spec.PodTemplate.PodMetadata.Labels = map[string]string{"padding": strings.Repeat("x", 130<<10)}
	}
	controller := start(t, harness.Ambient)
	w := create(t, createKind(t))
	idle := create(t, createKind(t, probed, pausedSoon), answering(longAgo))
	pod, idlePod := runningPod(t, w), runningPod(t, idle)
	if err := patch(t, w, inflate); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("the webhook answers %v", err)
	}
	harness.Must(t, controller.Stop())
	harness.Eventually(t, func() error { return patch(t, w, inflate) })
	edit(t, idle, inflate)

	start(t, harness.Ambient)
	await(t, w, inState(v1beta1.StateError, cause))
	harness.Fetch(t, pathOf(w, "web"), nil, http.StatusOK)
	checkSamePod(t, pod)
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), w, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"paused": true}}`))))
	harness.AwaitGone[corev1.Pod](t, pod.Namespace, pod.Name)
	harness.AwaitGone[corev1.Pod](t, idlePod.Namespace, idlePod.Name)
}
