//go:build node && !unit

package kubelet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const (
	stopAnnotation = "kubeflow-resource-stopped"
	restricted     = "pod-security.kubernetes.io/enforce=restricted"

	waitForTerm = "trap 'exit 143' TERM; sleep 9999 & wait"
	crash       = "sleep 2; exit 1"
	eatMemory   = "sleep 2; exec tail /dev/zero"
	listen      = "httpd -p 8888 -h /etc; "
	// unprobed keeps the default probe from a container, which is then ready whenever it runs.
	unprobed    = "ports: [{containerPort: 8888, protocol: UDP}]"
	smallLimit  = "resources: {limits: {memory: 32Mi}}"
	readyByFile = "readinessProbe: {exec: {command: [cat, /tmp/ready]}, periodSeconds: 3, timeoutSeconds: 30}"
)

// createKind creates a sample WorkspaceKind under the namespace's name, without its requests, which
// the node could not meet for several. It returns the name.
func createKind(t *testing.T, namespace, sample string, changes ...func(*v1beta1.WorkspaceKind)) string {
	t.Helper()
	text, err := os.ReadFile(process.Root("workspaces-controller", "config", "samples", sample+".yaml"))
	harness.Must(t, err)
	kind := &v1beta1.WorkspaceKind{}
	first, _, _ := strings.Cut(string(text), "\n---\n")
	harness.Must(t, yaml.Unmarshal([]byte(first), kind))
	kind.Name, kind.Spec.PodTemplate.Options.PodConfig.Values[0].Spec.Resources = namespace+"-"+sample, corev1.ResourceRequirements{}
	for _, change := range changes {
		change(kind)
	}
	eventually(t, func() error {
		return client.IgnoreAlreadyExists(harness.Cluster.Client.Create(t.Context(), kind.DeepCopy()))
	})
	return kind.Name
}

// running makes a kind's pods run a script, with no readiness probe but the default one.
func running(script string) func(*v1beta1.WorkspaceKind) {
	return func(kind *v1beta1.WorkspaceKind) {
		template := &kind.Spec.PodTemplate
		template.Options.ImageConfig.Values[0].Spec.Image, template.Probes.ReadinessProbe = busyboxImage, nil
		template.ExtraEnv = []corev1.EnvVar{{Name: "SCRIPT", Value: script}}
	}
}

func createWorkspace(t *testing.T, namespace, name, kind, volumes string) {
	t.Helper()
	create(t, namespace, `
kind: Workspace
apiVersion: kubeflow.org/v1beta1
metadata: {name: %s}
spec: {kind: %s, podTemplate: {volumes: {%s}, options: {imageConfig: standard, podConfig: small}}}`, name, kind, volumes)
}

func inState(state v1beta1.State, text string) func(*v1beta1.Workspace) error {
	return func(w *v1beta1.Workspace) error {
		return harness.Expect(w.Status.State == state && strings.Contains(w.Status.StateMessage, text), "it is %s: %s", w.Status.State, w.Status.StateMessage)
	}
}

// podOf returns a Workspace's pod once it passes the checks.
func podOf(t *testing.T, namespace, workspace string, checks ...func(*corev1.Pod) error) *corev1.Pod {
	t.Helper()
	named := await(t, namespace, workspace, func(w *v1beta1.Workspace) error {
		return harness.Expect(w.Status.PodTemplatePod.Name != "", "it has no pod")
	})
	return await(t, namespace, named.Status.PodTemplatePod.Name, checks...)
}

func restarted(times int32) func(*corev1.Pod) error {
	return func(pod *corev1.Pod) error {
		var restarts int32
		for _, container := range pod.Status.ContainerStatuses {
			restarts += container.RestartCount
		}
		return harness.Expect(restarts >= times, "it has restarted %d times", restarts)
	}
}

func notebookReady(notebook *v1.Notebook) error {
	return harness.Expect(notebook.Status.ReadyReplicas == 1, "its status is %+v", notebook.Status)
}

// shows checks the condition that the web app shows of a Notebook that is not ready.
func shows(reason string, texts ...string) func(*v1.Notebook) error {
	return func(notebook *v1.Notebook) error {
		var first v1.NotebookCondition
		if conditions := notebook.Status.Conditions; len(conditions) > 0 {
			first = conditions[0]
		}
		matches := first.Reason == reason && notebook.Status.ReadyReplicas == 0
		for _, text := range texts {
			matches = matches && strings.Contains(first.Message, text)
		}
		return harness.Expect(matches, "it has %d ready, and first %s: %s", notebook.Status.ReadyReplicas, first.Reason, first.Message)
	}
}

func annotate(t *testing.T, namespace, name, key, value string) {
	t.Helper()
	harness.Edit(t, namespace, name, func(notebook *v1.Notebook) { metav1.SetMetaDataAnnotation(&notebook.ObjectMeta, key, value) })
}

// createClaim creates the claim "data", on a folder that it returns and that does not exist yet.
func createClaim(t *testing.T, namespace string) string {
	t.Helper()
	folder := filepath.Join(dir, namespace)
	const size = "accessModes: [ReadWriteOnce], storageClassName: ''"
	create(t, "", "kind: PersistentVolume\napiVersion: v1\nmetadata: {name: %s}\nspec: {%s}", namespace,
		fmt.Sprintf("%s, capacity: {storage: 1Gi}, hostPath: {path: %q, type: Directory}", size, folder))
	create(t, namespace, "kind: PersistentVolumeClaim\napiVersion: v1\nmetadata: {name: data}\nspec: {%s, volumeName: %s, resources: {requests: {storage: 1Gi}}}", size, namespace)
	return folder
}

// makeHome makes a claim's folder, with a file that only the notebook images' user can read.
func makeHome(t *testing.T, folder string) {
	t.Helper()
	harness.Must(t, os.Mkdir(folder, 0o755))
	harness.Must(t, os.WriteFile(filepath.Join(folder, "note.txt"), []byte("saved work"), 0o600))
	harness.Must(t, os.Chown(folder, 1000, 100))
	harness.Must(t, os.Chown(filepath.Join(folder, "note.txt"), 1000, 100))
}
