package viewers_test

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	viewerv1 "github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
)

func TestAPVCViewerThatIsTooLargeKeepsItsPodAndFollowsItsNetworking(t *testing.T) {
	harness.Start(t, viewers, harness.Ambient, noWebhooks)
	namespace := namespaceWithClaim(t)
	harness.Create(t, newViewer(namespace, "files"))
	harness.Await(t, namespace, "files", viewerReady)
	pod, url := harness.ReadyPod(t, namespace, viewerLabel, "files"), "/pvcviewers/"+namespace+"/files/"

	viewer := harness.Edit(t, namespace, "files", func(viewer *viewerv1.PVCViewer) {
		viewer.Spec.PodSpec.Containers[0].Args = []string{strings.Repeat("x", 130<<10)}
	})
	harness.Await(t, namespace, "files", viewerHas("Reconciled", "False", "InvalidSpec"), viewerReady)
	harness.Fetch(t, url, nil, http.StatusOK)

	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), viewer, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"networking": null}}`))))
	harness.Fetch(t, url, nil, http.StatusNotFound)
	if !harness.Exists[corev1.Pod](t, namespace, pod.Name) {
		t.Error("the pod was replaced")
	}
}
