package preview_test

import (
	"os"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

const (
	obstacles = "Kubeflow's controller could not take back:"
	rewrites  = ": Kubeflow's controller would restart its pod, by rewriting "
	noProbe   = "DEFAULT_READINESS_PROBE=false"

	foreignRoute = `---
{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: notebook-NAMESPACE-rerouted}, spec: {hosts: [other.example]}}
`
	withoutSpec = "---\n{apiVersion: kubeflow.org/v1, kind: Notebook, metadata: {name: no-spec}}\n"
	viewer      = `---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {name: files}
spec:
  pvc: data
  rwoScheduling: false
  networking: {targetPort: 8080, basePrefix: /pvcviewers}
  podSpec:
    containers: [{name: files, image: example.test/echo:1}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
{apiVersion: v1, kind: Service, metadata: {name: pvcviewer-files}, spec: {ports: [{port: 1}]}}
`
)

func TestWhatKubeflowCouldNotTakeBackIsNamed(t *testing.T) {
	namespace, long := harness.Namespace(t), strings.Repeat("n", 60)
	create(t, namespace, notebook("held", "", ""))
	converge(t, notebooks, namespace, 1, harness.Sidecar, noProbe)

	t.Run(notebooks, func(t *testing.T) {
		create(t, namespace, foreignRoute+withoutSpec+notebook("fine", "", "")+notebook(long, "", "")+notebook("no-ports", "", ", ports: []")+
			notebook("queued", ", labels: {kueue.x-k8s.io/queue-name: gpus}", "")+notebook("rerouted", "", ""))
		got := newReader(t, notebooks).dryRun(t, 1, harness.Sidecar, "ADD_FSGROUP=false", noProbe)
		of := "Notebook " + namespace + "/"
		got.lists(t, obstacles,
			of+"held"+rewrites+"spec.securityContext",
			of+long+": its StatefulSet is named nnn",
			of+"no-ports: its first container has ports: []",
			of+"no-spec: it has no container",
			of+"queued: StatefulSet queued has the label kueue.x-k8s.io/queue-name",
			of+"rerouted: its VirtualService is named notebook-"+namespace+"-rerouted-")
		got.says(t, noRestart, "  warning InvalidSpec: ")
	})

	t.Run(boards, func(t *testing.T) {
		create(t, namespace, board("held"))
		of := "Tensorboard " + namespace + "/held"
		seenByItsRole := []string{of + rewrites + "spec.affinity", of + ": its Service is named held-"}
		newReader(t, boards).dryRun(t, 1, harness.Sidecar).lists(t, obstacles, seenByItsRole...)
		newReader(t, boards, func(role *rbacv1.ClusterRole) {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{"kubeflow.org"}, Resources: []string{"notebooks"}, Verbs: []string{"get"}})
		}).dryRun(t, 1, harness.Sidecar).lists(t, obstacles, append([]string{of + ": a Notebook has the same name"}, seenByItsRole...)...)
	})

	t.Run(viewers, func(t *testing.T) {
		create(t, namespace, viewer)
		converge(t, viewers, namespace, 2, harness.Sidecar, noProbe)
		replace(t, named("apps/v1", "Deployment", namespace, "pvcviewer-files"), "/spec/template/spec/priorityClassName", `"system-node-critical"`)
		of := "PVCViewer " + namespace + "/files"
		newReader(t, viewers).dryRun(t, 0, harness.Sidecar).lists(t, obstacles, of+rewrites+"spec.priorityClassName", of+": its Service is named pvcviewer-files-")
	})

	t.Run(workspaces, func(t *testing.T) {
		namespace := harness.Namespace(t)
		kind := createFile(t, namespace, "workspace.yaml")[0]
		converge(t, workspaces, namespace, 1, harness.Sidecar, noProbe)
		replace(t, kind, "/spec/podTemplate/options/imageConfig/values/0/spec/image", `"example.test/echo:2"`)
		got := newReader(t, workspaces).dryRun(t, 0, harness.Sidecar)
		got.lists(t, obstacles, "Workspace "+namespace+"/space"+rewrites+`spec.containers[name="main"].image`)
		got.says(t, noRestart, "  status pendingRestart, stateMessage\n")
	})
}

// Turning the setting off does not take the probe from a running pod, so it does not change the answer.
func TestGoingBackWouldRemoveTheDefaultProbe(t *testing.T) {
	workspace, err := os.ReadFile("testdata/workspace.yaml")
	harness.Must(t, err)
	viewerAlone, _, _ := strings.Cut(viewer, "\n---\n")
	for binary, c := range map[string]struct{ manifest, kind, obstacle string }{
		notebooks:  {notebook("lab", "", ""), "Notebook", "lab" + rewrites + `spec.containers[name="server"].readinessProbe`},
		viewers:    {viewerAlone, "PVCViewer", "files" + rewrites + `spec.containers[name="files"].readinessProbe`},
		workspaces: {string(workspace), "Workspace", "space" + rewrites + `metadata.annotations["routing.kubeflow.org/default-probe"], spec.containers[name="main"].readinessProbe`},
	} {
		t.Run(binary, func(t *testing.T) {
			namespace := harness.Namespace(t)
			create(t, namespace, c.manifest)
			converge(t, binary, namespace, 1, harness.Sidecar)
			got := newReader(t, binary).dryRun(t, 0, harness.Sidecar, noProbe)
			got.lists(t, obstacles, c.kind+" "+namespace+"/"+c.obstacle)
			got.says(t, noRestart)
		})
	}
}
