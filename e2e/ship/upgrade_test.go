package ship_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// released is the commit whose manifests sites have applied. A shallow clone lacks it.
const released = "1ab9e5b"

func TestAnUpgradeFromTheReleasedManifestsIsOneApply(t *testing.T) {
	checkout := t.TempDir()
	archive, err := run(nil, "git", "archive", released, "config", "*-controller/config/*")
	harness.Must(t, err)
	_, err = run([]byte(archive), "tar", "-x", "-C", checkout)
	harness.Must(t, err)
	releasedOverlay := func(mode string) manifests { return build(t, filepath.Join(checkout, "config", "overlays", mode)) }

	for _, mode := range []string{"sidecar", "both", "ambient", "standalone"} {
		for _, object := range releasedOverlay(mode).only("Deployment") {
			was, is := typed[appsv1.Deployment](t, object), typed[appsv1.Deployment](t, overlay(t, "", mode).find(t, "Deployment", object.GetName()))
			if diff := cmp.Diff(was.Spec.Selector, is.Spec.Selector); diff != "" || was.Namespace != is.Namespace {
				t.Errorf("in %s, %s is now in %s, with this change of selector:\n%s", mode, was.Name, is.Namespace, diff)
			}
		}
	}
	// Such a site may have replaced Kubeflow's controller, and still have its NetworkPolicies.
	before := append(releasedOverlay("sidecar").without(crdKind), kubeflow(t, "workspaces").only("NetworkPolicy")...)
	after := overlay(t, "", "sidecar").without(crdKind)
	for _, way := range [][2]string{{"plain", "plain"}, {"server-side", "server-side"}, {"server-side", "another manager"}} {
		t.Run(way[0]+", then "+way[1], func(t *testing.T) {
			install(t, before, applyFlags[way[0]]...)
			harness.Must(t, after.apply(applyFlags[way[1]]...))
			checkWebhooksAreReachable(t, awaitImages(t, after))
			checkUsersKeepWorkspaces(t)
		})
	}
}
