package central_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestACentralRouteServesAndGoesWithItsOwner(t *testing.T) {
	central := harness.Namespace(t)
	admit(t, central)
	running := startAll(t, central)
	stays, leaves, leavesUnseen, closed := newTeam(t), newTeam(t), newTeam(t), newTeam(t)
	for _, m := range []team{stays, leaves, leavesUnseen, closed} {
		m.awaitServed(t)
		m.awaitRoutes(t, central, len(m.owners))
		m.awaitRoutes(t, m.name, 0)
		for _, grant := range m.awaitGrants(t, len(m.owners)) {
			if to := grant.Spec.To; len(to) != 1 || to[0].Name == nil || !harness.Exists[corev1.Service](t, m.name, string(*to[0].Name)) {
				t.Errorf("%s is not for one Service: %+v", grant.Name, to)
			}
		}
	}
	for _, owner := range stays.owners {
		if harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(owner), owner)); len(owner.GetFinalizers()) > 0 {
			t.Errorf("%s has the finalizers %q", owner.GetName(), owner.GetFinalizers())
		}
	}

	leaves.deleteOwners(t)
	leaves.awaitRoutes(t, central, 0)
	leaves.awaitGrants(t, 0)
	leaves.awaitUnrouted(t)

	t.Log("Owners and a whole namespace go while no controller runs.")
	running.writes(t, stays.name) // so that nothing is left to write
	running.stop(t)
	leavesUnseen.deleteOwners(t)
	harness.Delete(t, harness.Await[corev1.Namespace](t, "", closed.name))
	for _, m := range []team{leavesUnseen, closed} {
		m.awaitGrants(t, 0)
		for _, owner := range m.owners {
			harness.Eventually(t, func() error {
				err := harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(owner), owner.DeepCopy())
				return harness.Expect(err != nil && client.IgnoreNotFound(err) == nil, "%s is not gone: %v", owner.GetName(), err)
			})
		}
		m.awaitRoutes(t, central, len(m.owners))
	}
	running = startAll(t, central)
	leavesUnseen.awaitRoutes(t, central, 0)
	closed.awaitRoutes(t, central, 0)
	if writes := append(running.writes(t, central), running.writes(t, stays.name)...); len(writes) != len(leavesUnseen.owners)+len(closed.owners) {
		t.Errorf("the start wrote more than the deletions: %v", writes)
	}
	stays.awaitServed(t)
}

// keepAsking requests each of the team's paths over and over, until the result is called.
func (m team) keepAsking(t *testing.T) (failures func() []string) {
	ctx, stop := context.WithCancel(t.Context())
	var failed []string
	var asking sync.WaitGroup
	asking.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			for path := range m.paths() {
				if answer, err := harness.Do(ctx, http.MethodGet, harness.Cluster.GatewayURL+path, nil, ""); ctx.Err() == nil && answer.Status != http.StatusOK {
					failed = append(failed, fmt.Sprint(time.Now().Format(time.StampMilli), " ", path, ": ", answer.Status, " ", err))
				}
			}
		}, 20*time.Millisecond)
	})
	return func() []string {
		stop()
		asking.Wait()
		return failed
	}
}

func TestTurningItOnAndOffKeepsEveryURLAndPod(t *testing.T) {
	central, m := harness.Namespace(t), newTeam(t)
	count := len(m.owners)
	admit(t, m.name)
	running := startAll(t, "")
	m.awaitServed(t)
	for _, write := range running.writes(t, m.name) {
		if write.ObjectRef.Resource == "referencegrants" {
			t.Errorf("without the setting: %s", write)
		}
	}
	pods, failures := m.pods(t), m.keepAsking(t)

	t.Log("The old routes stay until the namespace exists, and the Gateway admits the new ones.")
	running.stop(t)
	running = startAll(t, "misspelt")
	for _, owner := range m.owners {
		harness.AwaitWarning(t, owner, "RoutePending", `namespaces "misspelt" not found`)
	}
	running.stop(t)
	running = startAll(t, central)
	for _, owner := range m.owners {
		harness.AwaitWarning(t, owner, "RouteRefused", "NotAllowedByListeners")
	}
	m.awaitRoutes(t, m.name, count)
	admit(t, m.name, central)
	m.awaitRoutes(t, m.name, 0)
	m.awaitGrants(t, count)
	admit(t, central)

	t.Log("So do the central ones, on the way back.")
	running.stop(t)
	running = startAll(t, "")
	m.awaitRoutes(t, m.name, count)
	running.writes(t, m.name)
	m.awaitRoutes(t, central, count)
	admit(t, m.name, central)
	m.awaitRoutes(t, central, 0)
	m.awaitGrants(t, 0)

	t.Log("With both namespaces admitted, a move needs only the restart.")
	running.stop(t)
	running = startAll(t, central)
	m.awaitRoutes(t, m.name, 0)
	running.stop(t)
	startAll(t, "")
	m.awaitRoutes(t, central, 0)
	m.awaitGrants(t, 0)

	m.awaitServed(t)
	if failed := failures(); len(failed) > 0 {
		t.Errorf("%d requests failed: %q", len(failed), failed)
	}
	if !slices.Equal(pods, m.pods(t)) {
		t.Error("a pod was restarted")
	}
}

// The Gateway admits both namespaces, and prefers the older of two routes.
func TestNoRouteStaysInAFormerNamespace(t *testing.T) {
	former := harness.Namespace(t)
	leaves, returns, leavesLater := newTeam(t), newTeam(t), newTeam(t)
	count := len(leaves.owners)
	admit(t, former, returns.name)
	running := startAll(t, former)
	for _, m := range []team{leaves, returns, leavesLater} {
		m.awaitRoutes(t, former, count)
	}
	running.stop(t)
	for _, m := range []team{leaves, returns} {
		m.deleteOwners(t)
		m.awaitGrants(t, 0)
	}
	returns.create(t, "owners.yaml")

	startAll(t, "")
	leaves.awaitRoutes(t, former, 0)
	leaves.awaitUnrouted(t)
	returns.awaitRoutes(t, former, 0)
	returns.awaitServed(t)

	t.Log("This team's routes cannot move, since the Gateway does not admit the new ones.")
	leavesLater.awaitRoutes(t, leavesLater.name, count)
	leavesLater.awaitServed(t)
	leavesLater.deleteOwners(t)
	leavesLater.awaitRoutes(t, former, 0)
	leavesLater.awaitGrants(t, 0)
}
