//go:build istio

package istio_test

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

var deployments = map[string]client.ObjectKey{
	"notebook-controller":    {Namespace: "kubeflow", Name: "notebook-controller-deployment"},
	"tensorboard-controller": {Namespace: "kubeflow", Name: "tensorboard-controller-deployment"},
	"pvcviewer-controller":   {Namespace: "kubeflow", Name: "pvcviewer-controller-manager"},
	"workspaces-controller":  {Namespace: "kubeflow-workspaces", Name: "workspaces-controller"},
}

// site is an operator's folder. Its Deployments get pods, which say how the mesh knows each controller,
// while the controller itself runs as a process with that Deployment's settings.
type site struct {
	t   *testing.T
	dir string
	// extra settings come after the overlay's.
	extra    []string
	running  map[string]*harness.Controller
	settings map[string][]string
}

// newSite names the sidecar overlay and applies nothing yet. It is for a mesh whose new sidecars do or do not take HBONE.
func newSite(t *testing.T, hbone bool) *site {
	s := &site{t: t, dir: t.TempDir(), running: map[string]*harness.Controller{}, settings: map[string][]string{}}
	harness.Must(t, os.Symlink(process.Root(), filepath.Join(s.dir, "kubeflow-routing")))
	setHBONE(t, hbone)
	t.Cleanup(func() {
		s.shell("kubectl delete --ignore-not-found --cascade=foreground -k kubeflow-routing/config/components/ambient-platform")
	})
	s.shell(`mkdir site && cp "$CHECKOUT/e2e/istio/testdata/site.yaml" site/kustomization.yaml`)
	return s
}

// install goes straight to an overlay, with the platform component that it needs, if any. A stock mesh has
// neither such a component nor HBONE.
func install(t *testing.T, overlay, platform string, extra ...string) *site {
	s := newSite(t, platform != "")
	if s.extra = extra; platform != "" {
		s.shell("kubectl apply -k kubeflow-routing/config/components/" + platform)
	}
	s.use(overlay)
	return s
}

func (s *site) use(overlay string) {
	s.t.Helper()
	s.shell("sed -i 's|overlays/.*|overlays/" + overlay + "|' site/kustomization.yaml && kubectl apply -k site")
	s.followDeployments()
}

// shell runs commands as the administrator, and returns their output.
func (s *site) shell(script string, variables ...string) string {
	s.t.Helper()
	command := exec.CommandContext(context.Background(), "sh", "-ec", script)
	command.Dir, command.Env = s.dir, append(slices.Clone(variables), "PATH="+process.Tool("")+":"+os.Getenv("PATH"), "CHECKOUT="+process.Root(),
		"KUBECONFIG="+harness.Cluster.Kubeconfig, "KUBECACHEDIR="+filepath.Join(harness.Cluster.Dir, "cache"))
	out, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\n%v: %s", script, err, out)
	}
	return string(out)
}

// followDeployments restarts each controller whose settings have changed, once its new pod is there.
func (s *site) followDeployments() {
	s.t.Helper()
	for name, key := range deployments {
		environment := harness.Environment(s.t, harness.Await(s.t, key.Namespace, key.Name, func(d *appsv1.Deployment) error {
			return harness.Expect(d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == 1 && d.Status.UpdatedReplicas == 1 && d.Status.ReadyReplicas == 1, "it is rolling out")
		}))
		settings := []string{"ENABLE_WEBHOOKS=false"}
		for _, variable := range slices.Sorted(maps.Keys(environment)) {
			settings = append(settings, variable+"="+environment[variable])
		}
		if settings = append(settings, s.extra...); slices.Equal(settings, s.settings[name]) {
			continue
		}
		if old := s.running[name]; old != nil {
			harness.Must(s.t, old.Stop())
		}
		s.running[name], s.settings[name] = harness.Start(s.t, name, nil, settings...), settings
	}
}

// removeServers is for a profile whose routes would disturb later tests.
func (s *site) removeServers(p profile) {
	s.shell("kubectl delete notebooks,tensorboards,pvcviewers,workspaces --all --wait=false -n " + string(p))
}

func (s *site) settleNotebooks() { s.running["notebook-controller"].Settle(s.t) }

// setHBONE returns once injection follows the setting.
func setHBONE(t *testing.T, on bool) {
	harness.Must(t, controlPlane.SetSidecarHBONE(t.Context(), on))
	harness.Eventually(t, func() error {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "trial", Image: "trial"}}}}
		pod.Namespace, pod.Name = "kubeflow", "trial"
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), pod, client.DryRunAll))
		return harness.Expect((pod.Labels["networking.istio.io/tunnel"] != "") == on, "a new pod has the labels %v", pod.Labels)
	})
}
