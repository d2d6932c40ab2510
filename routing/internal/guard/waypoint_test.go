//go:build !unit

package guard_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

func TestAnUnfitWaypointHoldsBackANewRouteAndLeavesAnExistingOne(t *testing.T) {
	const notReady = "Pending/WaypointNotReady"
	i := newImporter(t)
	waypoint := &testbed.List(t, "gateway.networking.k8s.io/v1", "Gateway", i.home)[0]
	testbed.PatchStatus(t, waypoint, `status: {conditions: [{type: Programmed, status: "False", reason: Invalid, message: no pods, lastTransitionTime: "2026-01-01T00:00:00Z"}]}`)
	i.start(t)
	i.Await(t, notReady, "Programmed=False (Invalid): no pods")
	i.awaitObjects(t, "", guarded)
	createWaypoint(t, i.home)
	i.awaitObjects(t, bothRoutes, guarded)

	testbed.Patch(t, waypoint, "spec: {listeners: [{name: mesh, protocol: HBONE, port: 15008}]}")
	i.Await(t, notReady, "admits namespace "+i.namespace)
	remove(t, waypoint)
	i.Await(t, notReady, i.home+"/waypoint, which does not exist")
	i.awaitObjects(t, bothRoutes, guarded)

	t.Log("Access is still revoked meanwhile.")
	remove(t, i.grant)
	i.Await(t, "Refused/NoGrants", "")
}
