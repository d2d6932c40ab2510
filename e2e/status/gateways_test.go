package status_test

import (
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

const gatewayNamespace, gatewayName = "kubeflow", "kubeflow-gateway"

func deleteIstioGateway(t *testing.T) {
	t.Helper()
	harness.Delete(t, &istiov1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: gatewayNamespace, Name: gatewayName}})
}

func reportNoAddress(t *testing.T, message string) {
	t.Helper()
	harness.EditStatus(t, gatewayNamespace, gatewayName, func(gateway *gatewayv1.Gateway) {
		meta.SetStatusCondition(&gateway.Status.Conditions, metav1.Condition{
			Type: "Programmed", Status: metav1.ConditionFalse, Reason: "AddressNotAssigned", Message: message, ObservedGeneration: gateway.Generation,
		})
	})
}

func (s server) acceptHTTPRoute(t *testing.T) {
	t.Helper()
	var routes gatewayv1.HTTPRouteList
	harness.Eventually(t, func() error {
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &routes, client.InNamespace(s.namespace)))
		return harness.Expect(len(routes.Items) == 1, "%s has made %d HTTPRoutes", s.controller, len(routes.Items))
	})
	harness.EditStatus(t, s.namespace, routes.Items[0].Name, func(route *gatewayv1.HTTPRoute) {
		accepted := metav1.Condition{Type: "Accepted", Status: metav1.ConditionTrue, Reason: "Accepted", ObservedGeneration: route.Generation, LastTransitionTime: metav1.Now()}
		route.Status.Parents = []gatewayv1.RouteParentStatus{{ParentRef: route.Spec.ParentRefs[0], ControllerName: "example.test/gateway", Conditions: []metav1.Condition{accepted}}}
	})
}

func TestAServerIsReadyWhileAGatewayServesIt(t *testing.T) {
	createGateways(t)
	controllers := startAll(t, harness.Sidecar)
	servers := serve(t, "", kinds...)

	t.Log("A VirtualService without its Gateway serves nothing.")
	deleteIstioGateway(t)
	for _, s := range servers {
		s.await(t, false, "kubeflow/kubeflow-gateway, which does not exist")
	}
	createGateways(t)
	for _, s := range servers {
		s.await(t, true, "")
	}

	t.Log("A Gateway that waits for its load balancer serves, but replaces no VirtualService.")
	stopAll(t, controllers)
	reportNoAddress(t, `Assigned to service(s) ingress:80, but failed to assign to all requested addresses: address pending for hostname "ingress"`)
	controllers = startAll(t, harness.Ambient)
	for _, s := range servers {
		s.acceptHTTPRoute(t)
		harness.AwaitWarning(t, s.await(t, true, ""), "RouteLimited", "node port")
	}
	for i, s := range servers {
		controllers[i].Settle(t)
		var kept istiov1.VirtualServiceList
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &kept, client.InNamespace(s.namespace)))
		if len(kept.Items) != 1 {
			t.Errorf("%s has left %d VirtualServices", s.controller, len(kept.Items))
		}
	}

	t.Log("It needs no help from the VirtualService, until it has no pod.")
	deleteIstioGateway(t)
	for i, s := range servers {
		controllers[i].Settle(t)
		s.await(t, true, "")
	}
	reportNoAddress(t, `Failed to assign to any requested addresses: no instances found for hostname "ingress"`)
	for _, s := range servers {
		s.await(t, false, "no instances found")
	}
}
