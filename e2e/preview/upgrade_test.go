package preview_test

import (
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// lastRelease forwarded the login's token, and routed to pods that nothing guards.
const lastRelease = "111e7fd"

const strippingViewer = `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {name: files}
spec:
  pvc: data
  rwoScheduling: false
  networking: {targetPort: 8080, basePrefix: /pvcviewers, rewrite: /}
  podSpec:
    containers: [{name: files, image: example.test/filebrowser:1, ports: [{containerPort: 8080}]}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
`

func TestAnUpgradeRestartsNoPodAndEachRouteThatChangesOrGoesIsForetold(t *testing.T) {
	release, err := cluster.BuildRelease(t.Context(), lastRelease)
	harness.Must(t, err)
	current := harness.Cluster.Checkout
	t.Cleanup(func() { harness.Cluster.Checkout = current })
	for _, test := range []struct {
		binary, manifests, file string
		unguarded               []string
	}{
		{notebooks, notebook("lab", "", "") + notebook("spark", ", labels: {istio.io/dataplane-mode: none}", ""), "", []string{"spark"}},
		{boards, board("board"), "", nil},
		{viewers, strippingViewer, "", nil},
		{workspaces, "", "workspace.yaml", nil},
	} {
		t.Run(test.binary, func(t *testing.T) {
			namespace := harness.Edit(t, "", harness.Namespace(t), func(n *corev1.Namespace) { n.Labels["istio.io/dataplane-mode"] = "ambient" }).Name
			create(t, namespace, profile+"---\n"+test.manifests)
			if test.file != "" {
				createFile(t, namespace, test.file)
			}
			harness.Cluster.Checkout = release
			converge(t, test.binary, namespace, 1+len(test.unguarded), harness.Both)
			before := podsIn(t, namespace)

			harness.Cluster.Checkout = current
			got := newReader(t, test.binary).foretell(t, namespace, harness.Both)
			got.says(t, noRestart, "  change VirtualService ", "  change HTTPRoute ", "authorization")
			if deleted := strings.Count(got.stdout, "  delete VirtualService ") + strings.Count(got.stdout, "  delete HTTPRoute "); deleted != 2*len(test.unguarded) {
				t.Errorf("%d routes would be deleted", deleted)
			}
			for _, name := range test.unguarded {
				got.lists(t, "Objects that would lose their route:", "Notebook "+namespace+"/"+name)
			}
			if after := podsIn(t, namespace); !maps.Equal(before, after) {
				t.Errorf("the pods were %v, and are %v", before, after)
			}
		})
	}
}

func podsIn(t *testing.T, namespace string) map[string]types.UID {
	var pods corev1.PodList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
	uids := map[string]types.UID{}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			uids[pod.Name] = pod.UID
		}
	}
	return uids
}
