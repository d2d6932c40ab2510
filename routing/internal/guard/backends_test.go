//go:build !unit

package guard_test

import (
	"net/http"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

const withCanary = guarded + " next-pods:1 next-waypoint:3"

func (i *importer) startWithCanary(t *testing.T) {
	testbed.Must(t, testbed.Client.Create(t.Context(), guard.Service(i.namespace, "next")))
	testbed.Patch(t, i.ConfigMap, "data: {canary: next}")
	i.start(t)
	i.awaitObjects(t, bothRoutes, withCanary)
}

func TestADroppedServiceLosesItsGrantsEvenIfItKeepsItsLabels(t *testing.T) {
	i := newImporter(t)
	i.startWithCanary(t)
	testbed.Patch(t, i.ConfigMap, "data: {canary: null, do: ignore-labels}")
	i.awaitObjects(t, bothRoutes, guarded+" next-waypoint:0")
}

func TestADroppedServiceFollowsTheGrantsWhileTheOldRouteStands(t *testing.T) {
	i := newImporter(t)
	i.startWithCanary(t)
	i.Fail("PATCH .*/virtualservices/", http.StatusInternalServerError)
	testbed.Patch(t, i.ConfigMap, "data: {canary: null}")
	i.Await(t, "Pending/Retrying", "")
	testbed.Create(t, "%s", guard.Contributor(i.namespace, "guest"))
	i.awaitObjects(t, bothRoutes, "lab-pods:1 lab-waypoint:4 next-pods:1 next-waypoint:4")
	i.Fail("", 0)
	i.Reconcile(t)
	i.awaitObjects(t, bothRoutes, "lab-pods:1 lab-waypoint:4")
}

func TestABackEndThatCannotBeProtectedClosesTheRoute(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	testbed.Patch(t, i.ConfigMap, "data: {do: elsewhere}")
	i.Await(t, "Refused/UnsupportedService", "owner's namespace")
	i.awaitObjects(t, "", "lab-waypoint:0")
}

func TestANamedPublisherHasPoliciesOfItsOwn(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	i.options = []publish.Option{publish.WithName("api")}
	i.start(t)
	i.awaitObjects(t, "HTTPRoute HTTPRoute VirtualService VirtualService", "api.lab-pods:1 api.lab-waypoint:3 "+guarded)
	testbed.Patch(t, i.ConfigMap, "data: {do: withdraw}")
	i.awaitObjects(t, bothRoutes, "api.lab-waypoint:0 "+guarded)
}
