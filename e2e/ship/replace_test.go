package ship_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestOneApplyTakesOverAndAnotherGoesBack(t *testing.T) {
	stock, ours := kubeflow(t, "controllers", "workspaces").withFewCRDs(), overlay(t, "", "takeover").withFewCRDs()
	for _, installed := range []string{"plain", "server-side"} {
		for applied, flags := range applyFlags {
			t.Run(installed+", then "+applied, func(t *testing.T) {
				install(t, stock, applyFlags[installed]...)
				var before appsv1.ReplicaSetList
				harness.Must(t, harness.Cluster.Client.List(t.Context(), &before))

				harness.Must(t, ours.apply(flags...))
				prune(t, stock, ours)
				deployments := awaitImages(t, ours)
				checkOldPodsStopFirst(t, &before, len(deployments))
				checkWebhooksAreReachable(t, deployments)
				checkUsersKeepWorkspaces(t)
				// An apply removes only what its own field manager wrote.
				leftovers := installed == "server-side" && applied != installed
				for _, deployment := range deployments {
					checkReplaced(t, deployment, stock, leftovers)
				}
				if leftovers {
					newOperator(t).mustRun("# Remove kube-rbac-proxy")
					for _, deployment := range awaitImages(t, ours) {
						checkReplaced(t, deployment, stock, false)
					}
				}

				ours.only("Deployment").remove(t)
				harness.Must(t, stock.apply(flags...))
				checkWebhooksAreReachable(t, awaitImages(t, stock))
				harness.Eventually(t, func() error { return lostPermissions(t, stock) })
			})
		}
	}
}

func checkReplaced(t *testing.T, deployment *appsv1.Deployment, stock manifests, leftovers bool) {
	t.Helper()
	pod := deployment.Spec.Template.Spec
	if len(pod.Containers) > 1 && !leftovers {
		t.Errorf("%s keeps its sidecar", deployment.Name)
	}
	manager := managerOf(pod)
	for _, configMap := range stock.only("ConfigMap") {
		if text := manager.String(); strings.Contains(text, configMap.GetName()) || strings.Contains(text, "127.0.0.1") {
			t.Errorf("%s keeps Kubeflow's settings: %s", deployment.Name, text)
		}
	}
	ports := map[int32]bool{}
	for _, container := range pod.Containers {
		for _, port := range container.Ports {
			if ports[port.ContainerPort] {
				t.Errorf("two containers of %s take port %d", deployment.Name, port.ContainerPort)
			}
			ports[port.ContainerPort] = true
		}
	}
}

// checkOldPodsStopFirst replays the ReplicaSets' history, until each Deployment has asked for a new pod.
func checkOldPodsStopFirst(t *testing.T, before *appsv1.ReplicaSetList, deployments int) {
	t.Helper()
	c, err := client.NewWithWatch(harness.Cluster.Config, client.Options{})
	harness.Must(t, err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	history, err := c.Watch(ctx, &appsv1.ReplicaSetList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
	harness.Must(t, err)
	defer history.Stop()
	old, stopped, started := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, set := range before.Items {
		old.Insert(set.Name)
	}
	for len(started) < deployments {
		change := <-history.ResultChan()
		set, ok := change.Object.(*appsv1.ReplicaSet)
		if !ok {
			t.Fatalf("the history ends after new pods of %v: %v", sets.List(started), change.Object)
		}
		switch app, wanted := set.Labels["app"], *set.Spec.Replicas; {
		case old.Has(set.Name) && wanted == 0:
			stopped.Insert(app)
		case !old.Has(set.Name) && wanted > 0:
			if started.Insert(app); !stopped.Has(app) {
				t.Errorf("the new pod of %s started before the old one was stopped", app)
			}
		}
	}
}

func TestAHalfFinishedApplyLeavesKubeflowsControllersWorking(t *testing.T) {
	stock, ours := kubeflow(t, "controllers", "workspaces").withFewCRDs(), overlay(t, "", "takeover").withFewCRDs()
	install(t, stock)
	refused := manifests{stock.find(t, "Deployment", "notebook-controller-deployment"), stock.find(t, "Deployment", "workspaces-controller")}
	for _, deployment := range refused {
		_, err := kubectl(nil, "set", "env", "--namespace", deployment.GetNamespace(), "deployment", deployment.GetName(), "CLUSTER_DOMAIN=corp.example")
		harness.Must(t, err)
	}

	harness.Must(t, ours.without("Deployment").apply())
	checkWebhooksAreReachable(t, awaitImages(t, stock))
	if err := ours.only("Deployment").apply(); err == nil || strings.Count(err.Error(), "may not be specified when `value` is not empty") != len(refused) {
		t.Fatalf("applying over kubectl set env gives %v", err)
	}
	awaitImages(t, refused)
	harness.Must(t, lostPermissions(t, stock))
	// cert-manager would replace a changed certificate, and the CA that the API server trusts with it.
	for _, certificate := range stock.only("Certificate") {
		if diff := cmp.Diff(certificate.Object["spec"], ours.find(t, "Certificate", certificate.GetName()).Object["spec"]); diff != "" {
			t.Errorf("%s changes:\n%s", certificate.GetName(), diff)
		}
	}

	// The permissions came from the component, and go with it.
	harness.Must(t, onTakenOver(t, "sidecar", "takeover").only("ClusterRole").apply())
	harness.Eventually(t, func() error {
		lost := lostPermissions(t, stock)
		return harness.Expect(lost != nil && strings.Contains(lost.Error(), "may not update statefulsets"), "without the component, they lose only: %v", lost)
	})
}

// onTakenOver builds a mode's overlay with components, as a site does.
func onTakenOver(t *testing.T, mode string, components ...string) manifests {
	t.Helper()
	site := filepath.Join(newOperator(t).dir, "site")
	const item = "\n  - ../kubeflow-routing/config/components/"
	text := "resources: [../kubeflow-routing/config/overlays/" + mode + "]\ncomponents:" + item + strings.Join(components, item)
	harness.Must(t, os.Mkdir(site, 0o700))
	harness.Must(t, os.WriteFile(filepath.Join(site, "kustomization.yaml"), []byte(text), 0o600))
	return build(t, site)
}

func TestEveryModeCanBeAppliedAfterATakeover(t *testing.T) {
	install(t, kubeflow(t, "controllers", "workspaces").withFewCRDs())
	harness.Must(t, overlay(t, "", "takeover").withFewCRDs().apply())
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			site, plain := onTakenOver(t, mode, "takeover"), overlay(t, "", mode)
			if diff := cmp.Diff(byName(plain.only("ConfigMap")), byName(site.only("ConfigMap"))); diff != "" {
				t.Errorf("the settings are not the mode's:\n%s", diff)
			}
			for _, namespace := range site.only("Namespace") {
				harness.Must(t, client.IgnoreAlreadyExists(harness.Cluster.Client.Create(t.Context(), namespace.DeepCopy())))
			}
			harness.Must(t, site.withFewCRDs().apply("--server-side", "--force-conflicts", "--dry-run=server"))
		})
	}
}

func TestWithoutWorkspacesOnlyTheOtherThreeRemain(t *testing.T) {
	for mode, got := range map[string]manifests{
		"sidecar": overlay(t, "", "takeover-without-workspaces"),
		"ambient": onTakenOver(t, "ambient", "takeover", "without-workspaces"),
	} {
		var want manifests
		for _, controller := range controllers[:3] {
			want = slices.Concat(want, overlay(t, controller, mode))
		}
		if diff := cmp.Diff(sets.KeySet(byName(want)), sets.KeySet(byName(got))); diff != "" {
			t.Errorf("in the mode %s:\n%s", mode, diff)
		}
	}
	for _, configMap := range onTakenOver(t, "ambient", "takeover", "without-workspaces", "central-routes").only("ConfigMap") {
		if !strings.Contains(fmt.Sprint(configMap.Object["data"]), "HTTPROUTE_NAMESPACE") {
			t.Errorf("%s does not get central routes", configMap.GetName())
		}
	}
}
