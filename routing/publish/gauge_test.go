//go:build !unit

package publish_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

func gaugeFollowsOwners(f *fixture) {
	await := func(total, readyHTTPRoutes float64) {
		f.Helper()
		testbed.AwaitGauge(f, "kubeflow_routing_routes", labels.Set{"owner_kind": "ConfigMap"}, total)
		testbed.AwaitGauge(f, "kubeflow_routing_routes", labels.Set{"backend": "HTTPRoute", "outcome": "ready"}, readyHTTPRoutes)
	}
	await(0, 0)
	publisher := f.publisher(true, true)
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	await(2, 0)
	testbed.Must(f, routingtest.AcceptHTTPRoute(f.Context(), f.client, f.key))
	f.publishUntil(publisher, publish.Ready, "Published")
	await(2, 1)

	f.Run("a second manager adds its share until it stops", func(t *testing.T) {
		second := newFixture(t, f.manager.GetConfig())
		second.publishUntil(second.publisher(true, false), publish.Ready, "Published")
		await(3, 1)
	})
	await(2, 1)

	testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
	await(0, 0)
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	await(2, 0)
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	await(0, 0)
	// A reconcile may end after the news of its owner's deletion.
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	await(0, 0)
}
