// Package workspaces_test tests the built Workspaces controller and its webhooks against a real API server and gateway.
package workspaces_test

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const (
	binary     = "workspaces-controller"
	noWebhooks = "ENABLE_WEBHOOKS=false"
	nameLabel  = v1beta1.WorkspaceNameLabel
)

type (
	workspace = v1beta1.Workspace
	kind      = v1beta1.WorkspaceKind
)

func TestMain(m *testing.M) {
	harness.Main(m, cluster.Options{Types: []func(*runtime.Scheme) error{v1beta1.AddToScheme}}, node.Images{fakeJupyterImage: node.Serve(fakeJupyter)})
}

func option(id v1beta1.OptionID) v1beta1.Option {
	return v1beta1.Option{ID: id, Spawner: v1beta1.OptionSpawner{DisplayName: "Option", Labels: []v1beta1.OptionLabel{{Key: "id", Value: string(id)}}}}
}

func imageOption(id v1beta1.OptionID, image string) v1beta1.ImageOption {
	return v1beta1.ImageOption{Option: option(id), Spec: v1beta1.ImageSpec{Image: image, Ports: []v1beta1.ImagePort{{ID: "web", Port: 8888}}}}
}

func port(id v1beta1.PortID) v1beta1.Port {
	return v1beta1.Port{ID: id, Protocol: "HTTP", DefaultDisplayName: "Port"}
}

// newKind has the port "web", an image option for each of the node's programs, and two pod options.
func newKind(changes ...func(*kind)) *kind {
	picture := v1beta1.Asset{URL: new("https://example.test/picture.svg")}
	k := &kind{ObjectMeta: metav1.ObjectMeta{Name: "kind-" + strings.ToLower(rand.Text()[:8])}}
	k.Spec.Spawner = v1beta1.KindSpawner{DisplayName: "Kind", Description: "For a test", Icon: picture, Logo: picture}
	k.Spec.PodTemplate = v1beta1.KindPodTemplate{
		VolumeMounts: v1beta1.VolumeMounts{Home: "/home/user"},
		Ports:        []v1beta1.Port{port("web")},
		Options: v1beta1.Options{
			ImageConfig: v1beta1.ImageOptions{Spawner: v1beta1.OptionsSpawner{Default: "echo"}, Values: []v1beta1.ImageOption{
				imageOption("echo", harness.EchoImage), imageOption("manual", harness.ManualImage),
				imageOption("missing", harness.MissingImage), imageOption("jupyter", fakeJupyterImage),
			}},
			PodConfig: v1beta1.PodOptions{Spawner: v1beta1.OptionsSpawner{Default: "small"}, Values: []v1beta1.PodOption{
				{Option: option("small")}, {Option: option("large"), Spec: v1beta1.PodOptionSpec{NodeSelector: map[string]string{"size": "large"}}},
			}},
		},
	}
	for _, change := range changes {
		change(k)
	}
	return k
}

func createKind(t *testing.T, changes ...func(*kind)) *kind {
	t.Helper()
	k := newKind(changes...)
	harness.Create(t, k)
	return k
}

func images(k *kind) []v1beta1.ImageOption { return k.Spec.PodTemplate.Options.ImageConfig.Values }
func sizes(k *kind) []v1beta1.PodOption    { return k.Spec.PodTemplate.Options.PodConfig.Values }

func withRoles(names ...string) func(*kind) {
	return func(k *kind) {
		k.Spec.PodTemplate.ServiceAccount.ClusterRoles = nil
		for _, name := range names {
			k.Spec.PodTemplate.ServiceAccount.ClusterRoles = append(k.Spec.PodTemplate.ServiceAccount.ClusterRoles, v1beta1.ClusterRole{Name: name})
		}
	}
}

func withEnv(value string) func(*kind) {
	return func(k *kind) { k.Spec.PodTemplate.ExtraEnv = []corev1.EnvVar{{Name: "SETTING", Value: value}} }
}

func selecting(key, value string) *v1beta1.LabelMatch {
	return &v1beta1.LabelMatch{Selector: metav1.LabelSelector{MatchLabels: map[string]string{key: value}}}
}

func newWorkspace(namespace, name string, k *kind, changes ...func(*workspace)) *workspace {
	w := &workspace{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	w.Spec.Kind, w.Spec.PodTemplate.Options = v1beta1.ObjectName(k.Name), v1beta1.ChosenOptions{ImageConfig: "echo", PodConfig: "small"}
	for _, change := range changes {
		change(w)
	}
	return w
}

// create makes a Workspace in a namespace of its own.
func create(t *testing.T, k *kind, changes ...func(*workspace)) *workspace {
	t.Helper()
	w := newWorkspace(harness.Namespace(t), "mine", k, changes...)
	harness.Create(t, w)
	return w
}

func withImage(id v1beta1.OptionID) func(*workspace) {
	return func(w *workspace) { w.Spec.PodTemplate.Options.ImageConfig = id }
}

func large(w *workspace)   { w.Spec.PodTemplate.Options.PodConfig = "large" }
func paused(w *workspace)  { w.Spec.Paused = true }
func resumed(w *workspace) { w.Spec.Paused = false }

// patch cannot conflict with the controller's status writes, which may come every second.
func patch[P client.Object](t *testing.T, object P, change func(P), options ...client.PatchOption) error {
	t.Helper()
	harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	changed := object.DeepCopyObject().(P) //nolint:forcetypeassert // a copy has its original's type
	change(changed)
	return harness.Cluster.Client.Patch(t.Context(), changed, client.MergeFrom(object), options...)
}

func edit[P client.Object](t *testing.T, object P, change func(P)) {
	t.Helper()
	harness.Must(t, patch(t, object, change))
}

func await(t *testing.T, w *workspace, checks ...func(*workspace) error) *workspace {
	t.Helper()
	return harness.Await(t, w.Namespace, w.Name, checks...)
}

func inState(state v1beta1.State, text string) func(*workspace) error {
	return func(w *workspace) error {
		return harness.Expect(w.Status.State == state && strings.Contains(w.Status.StateMessage, text),
			"it is %s (%s), not %s with %q", w.Status.State, w.Status.StateMessage, state, text)
	}
}

var isPaused = inState(v1beta1.StatePaused, "")

// isRunning also wants nothing to be wrong with the route or another child.
func isRunning(w *workspace) error {
	return harness.Expect(w.Status.State == v1beta1.StateRunning && w.Status.StateMessage == "Workspace is running", "it is %s (%s)", w.Status.State, w.Status.StateMessage)
}

func pendingRestart(want bool) func(*workspace) error {
	return func(w *workspace) error {
		return harness.Expect(w.Status.PendingRestart == want, "pendingRestart is not %t", want)
	}
}

func runningPod(t *testing.T, w *workspace, not ...types.UID) *corev1.Pod {
	t.Helper()
	pod := harness.ReadyPod(t, w.Namespace, nameLabel, w.Name, not...)
	await(t, w, isRunning)
	return pod
}

func checkSamePod(t *testing.T, before *corev1.Pod) {
	t.Helper()
	if now := harness.Await[corev1.Pod](t, before.Namespace, before.Name); now.UID != before.UID {
		t.Errorf("%s was restarted", before.Name)
	}
}

// list fills an empty list with the objects in the namespace.
func list[L client.ObjectList](t *testing.T, namespace string, into L) L {
	t.Helper()
	harness.Must(t, harness.Cluster.Client.List(context.WithoutCancel(t.Context()), into, client.InNamespace(namespace)))
	return into
}

// serverOf returns the StatefulSet of a Workspace that is alone in its namespace.
func serverOf(t *testing.T, w *workspace) *appsv1.StatefulSet {
	t.Helper()
	var found []appsv1.StatefulSet
	harness.Eventually(t, func() error {
		found = list(t, w.Namespace, &appsv1.StatefulSetList{}).Items
		return harness.Expect(len(found) == 1 && metav1.IsControlledBy(&found[0], w), "there are %d StatefulSets, or the one is not its own", len(found))
	})
	return &found[0]
}

func pathOf(w *workspace, portID string) string {
	return "/workspace/connect/" + w.Namespace + "/" + w.Name + "/" + portID + "/"
}

// start returns once the API server calls the webhooks, if they are on.
func start(t *testing.T, mode harness.Mode, settings ...string) *harness.Controller {
	t.Helper()
	controller := harness.Start(t, binary, mode, settings...)
	harness.Eventually(t, func() error {
		err := harness.Cluster.Client.Create(t.Context(), newWorkspace("default", "trial", newKind()), client.DryRunAll)
		if strings.Contains(strings.Join(settings, " "), noWebhooks) {
			return err
		}
		return harness.Expect(err != nil && strings.Contains(err.Error(), "no such WorkspaceKind"), "a Workspace without a kind gives %v", err)
	})
	return controller
}

// parallel runs subtests side by side, under their parent's controller.
func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}
