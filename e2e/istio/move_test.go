//go:build istio

package istio_test

import (
	"maps"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// move takes one profile with all four kinds through the commands in docs/guides/ambient.md.
type move struct {
	*site
	profile profile
	// One rival has a sidecar, and the other is in ambient mode.
	rivals []*corev1.Pod
	pods   map[server]types.UID
}

func startMove(t *testing.T) *move {
	m := &move{site: newSite(t, false), pods: map[server]types.UID{}}
	m.shell("kubectl apply -k site")
	m.followDeployments()
	m.profile = newProfile(t, withSidecars, "notebook.yaml", "servers.yaml")
	for _, labels := range []map[string]string{withSidecars, inAmbient} {
		rival := string(newProfile(t, labels))
		create(t, "{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: rival, labels: {app: rival}}, spec: {containers: [{name: a, image: a}]}}", rival)
		m.rivals = append(m.rivals, harness.ReadyPod(t, rival, "app", "rival"))
	}
	m.pods = m.currentPods()
	return m
}

func (m *move) currentPods() map[server]types.UID {
	pods := map[server]types.UID{}
	for _, s := range allKinds {
		pods[s] = m.profile.pod(m.t, s).UID
	}
	return pods
}

// step runs the commands under a comment in the docs, checks the mesh, and returns their output.
func (m *move) step(comment string) string {
	m.t.Helper()
	m.t.Log(comment)
	out := m.shell(harness.CodeBlock(m.t, "guides/ambient.md", comment), "PROFILE="+string(m.profile))
	m.followDeployments()
	m.check()
	return out
}

func (m *move) check() {
	m.t.Helper()
	checkAccess(m.t, m.profile, m.rivals...)
	checkCullers(m.t, m.profile)
	if !maps.Equal(m.pods, m.currentPods()) {
		m.t.Fatal("a pod was restarted")
	}
}

// usersRestart checks the mesh with half of the servers restarted, and then with all.
func (m *move) usersRestart(wantSidecars bool) {
	m.t.Helper()
	for _, half := range [][]server{allKinds[:2], allKinds[2:]} {
		m.profile.restart(m.t, half...)
		for _, s := range half {
			if hasSidecar(m.profile.pod(m.t, s)) != wantSidecars {
				m.t.Fatalf("the new pod of %s should have a sidecar: %v", s.service, wantSidecars)
			}
		}
		m.pods = m.currentPods()
		m.check()
	}
}

// awaitRestarts shows that a step's command lists the pods that it waits for, until they restart.
func (m *move) awaitRestarts(comment string) {
	m.t.Helper()
	lists := func() bool {
		for line := range strings.Lines(m.shell(harness.CodeBlock(m.t, "guides/ambient.md", comment), "PROFILE="+string(m.profile))) {
			if strings.Contains(line, string(m.profile)) && strings.Contains(line, "lab-0") || strings.HasPrefix(line, "lab-0") {
				return true
			}
		}
		return false
	}
	before := lists()
	if m.usersRestart(true); !before || lists() {
		m.t.Errorf("%s lists the Notebook's pod before its restart: %v, and after it: %v", comment, before, lists())
	}
}

func (m *move) awaitObjects(virtualServices, httpRoutes, policies int) {
	m.t.Helper()
	for list, want := range map[client.ObjectList]int{
		&istiov1.VirtualServiceList{}: virtualServices, &gatewayv1.HTTPRouteList{}: httpRoutes, &securityv1.AuthorizationPolicyList{}: policies,
	} {
		harness.Eventually(m.t, func() error {
			harness.Must(m.t, harness.Cluster.Client.List(m.t.Context(), list, client.InNamespace(m.profile), client.HasLabels{owned.OwnerKindLabel}))
			return harness.Expect(meta.LenList(list) == want, "%T has %d of ours, not %d", list, meta.LenList(list), want)
		})
	}
	m.check()
}

func (m *move) toAmbient(waypointStep string) {
	m.t.Log("# Step 1 changes Istio's own installation.")
	setHBONE(m.t, true)
	m.check()
	m.awaitRestarts("# Step 2")
	m.step(waypointStep)
	m.step("# Step 4")
	m.usersRestart(false)
	m.awaitObjects(4, 0, 8)
}

func (m *move) toSidecars(removalStep string) {
	m.step("# Back, step 2")
	m.awaitRestarts("# Back, step 3")
	m.step("# Back, step 4")
	m.awaitObjects(4, 0, 1) // the policy for the Workspace's probe
	m.step(removalStep)
}

func TestTheDocumentedMoveWithASharedWaypointAndOnToHTTPRoutes(t *testing.T) {
	m := startMove(t)
	m.toAmbient("# Step 3, with a shared waypoint")
	m.step("# Step 5")
	m.awaitObjects(4, 4, 8)
	t.Log("Under either overlay, a profile may still have pods with sidecars.")
	late := newProfile(t, withSidecars, "notebook.yaml", "servers.yaml")
	checkAccess(t, late, m.rivals...)
	checkCullers(t, late)
	m.step("# Step 6")
	m.awaitObjects(0, 4, 8)
	checkAccess(t, late, m.rivals...)
	checkCullers(t, late)

	m.step("# Back, step 1")
	m.awaitObjects(4, 0, 8)
	m.toSidecars("# Back, step 5, with a shared waypoint")
}

func TestTheDocumentedMoveWithAWaypointInEachProfile(t *testing.T) {
	m := startMove(t)
	m.toAmbient("# Step 3, with a waypoint in each profile")
	m.toSidecars("# Back, step 5, with a waypoint in each profile")
}

// This is why step 2 waits.
func TestAnAmbientCullerIsRefusedByASidecarWithoutHBONE(t *testing.T) {
	s := newSite(t, false)
	s.use("waypoint")
	p := newProfile(t, withSidecars, "notebook.yaml")
	eventually(t, browser(p.owner(), siteURL+p.pathOf(notebook)).reaches(p.pod(t, notebook)), notebookCuller(t, p).isRefused())
}
