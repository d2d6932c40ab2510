package preview_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	noRestart   = "\nNo pod would restart.\n"
	noObstacle  = "\nKubeflow's controller could take everything back.\n"
	waitsForNew = " (waits for the gateway to accept the new route)\n"
)

func TestATakeoverAndAModeSwitchAreForetoldForEachRecording(t *testing.T) {
	const namespace = harness.RecordedNamespace
	for _, test := range []struct {
		binary, path string
		routes       int
	}{
		{notebooks, "../notebook/testdata/takeover.json", 5},
		{boards, "../viewers/testdata/tensorboards.json", 3},
		{viewers, "../viewers/testdata/pvcviewers.json", 1},
		{workspaces, "../workspaces/testdata/takeover.json", 3},
	} {
		t.Run(test.binary, func(t *testing.T) {
			t.Cleanup(func() { clearRecording(t) })
			recording, operator := harness.Replay(t, test.path), newReader(t, test.binary)

			first := operator.dryRun(t, 1, recording.Settings, "--max-concurrent-reconciles=1")
			takeover := operator.foretell(t, namespace, recording.Settings)
			takeover.says(t, noRestart, noObstacle, "\n0 to create, ", " to change, 0 to delete.\n")
			if first != takeover {
				t.Error("two dry runs gave different reports")
			}
			for _, child := range recording.Children {
				takeover.says(t, "  change "+child.GetKind()+" "+child.GetName()+"\n")
			}

			toAmbient := operator.foretell(t, namespace, append(recording.Settings, harness.Ambient...))
			toAmbient.says(t, noObstacle+noRestart, fmt.Sprintf("\n%d to create, 0 to change, %[1]d to delete (%[1]d waiting for the gateway).\n", test.routes))
			if marked := strings.Count(toAmbient.stdout, waitsForNew); marked != test.routes {
				t.Errorf("%d deletions are marked as waiting", marked)
			}
			recording.CheckUndisturbed(t)
		})
	}
}

// clearRecording makes room for the next one, which may use the same names.
func clearRecording(t *testing.T) {
	ctx, c := context.Background(), harness.Cluster.Client
	for kind, version := range map[string]string{"PersistentVolumeClaim": "v1", "WorkspaceKind": "kubeflow.org/v1beta1"} {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": version, "kind": kind + "List"}}
		harness.Must(t, c.List(ctx, list, client.InNamespace(harness.RecordedNamespace)))
		for i := range list.Items {
			harness.Must(t, c.Patch(ctx, &list.Items[i], client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
			harness.Must(t, c.Delete(ctx, &list.Items[i]))
		}
	}
	harness.Eventually(t, func() error {
		var pods corev1.PodList
		harness.Must(t, c.List(ctx, &pods, client.InNamespace(harness.RecordedNamespace)))
		return harness.Expect(len(pods.Items) == 0, "%d pods are left", len(pods.Items))
	})
}

const profile = `
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: owner, annotations: {user: owner@example.com, role: admin}}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [owner@example.com]}]
`

func TestEachStepToAmbientAndBackIsForetold(t *testing.T) {
	namespace := harness.Edit(t, "", harness.Namespace(t), func(n *corev1.Namespace) { n.Labels["istio.io/dataplane-mode"] = "ambient" }).Name
	create(t, namespace, profile+notebook("lab", "", ""))
	route, operator := "notebook-"+namespace+"-lab", newReader(t, notebooks)
	operator.foretell(t, namespace, harness.Sidecar).says(t, noRestart, "  create StatefulSet lab\n", "\n3 to create, 0 to change, 0 to delete.\n")

	converge(t, notebooks, namespace, 1, harness.Ambient, "K8S_GATEWAY_NAME=not-there")
	// No Gateway could serve in the VirtualService's place, so its deletion is not foretold.
	stuck := operator.dryRun(t, 0, harness.Ambient, "K8S_GATEWAY_NAME=not-there")
	stuck.lists(t, "Notebook "+namespace+"/lab", "warning RoutePending: Gateway kubeflow/not-there does not exist")

	const waypoint = "AMBIENT_WAYPOINT=istio-system/waypoint"
	unguarded := operator.dryRun(t, 1, harness.Ambient, waypoint)
	unguarded.lists(t, "Objects that would lose their route:", "Notebook "+namespace+"/lab")
	unguarded.says(t, "has no default deny", "     1 warning RouteRefused\n")

	defaultDeny, err := os.ReadFile(process.Root("config", "components", "shared-waypoint", "default-deny.yaml"))
	harness.Must(t, err)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}\n---\n"+string(defaultDeny))))
	operator.foretell(t, namespace, harness.Ambient, waypoint).says(t, noRestart,
		"  create AuthorizationPolicy ", `    + metadata.labels["istio.io/use-waypoint"]: "waypoint"`,
		`    - spec.parentRefs[name="not-there"]: `, "  delete VirtualService "+route+waitsForNew)

	operator.foretell(t, namespace, harness.Sidecar).says(t, noRestart,
		"  delete HTTPRoute "+route+"\n", "  delete AuthorizationPolicy ", "\n1 to create, 1 to change, 3 to delete.\n")
}
