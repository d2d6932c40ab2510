// Package routingtest gives a test a real API server that serves Istio's and the Gateway API's kinds.
//
// It needs etcd and kube-apiserver in the folder that KUBEBUILDER_ASSETS names, and the go command,
// which locates the CRDs in the versions of istio.io/api and sigs.k8s.io/gateway-api that the
// test's module uses, and downloads those two if they are only vendored. No gateway runs; [AcceptHTTPRoute] answers in its place.
package routingtest

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testenv"
)

// Start runs an API server until the test ends, with both sets of CRDs and those in the given
// files or folders. It has the gateways that the default settings name; see [CreateGateways].
func Start(t testing.TB, crdPaths ...string) *rest.Config {
	t.Helper()
	environment, err := testenv.NewEnvironment(crdPaths...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := environment.Stop(); err != nil {
			t.Errorf("stop the API server: %v", err)
		}
	})
	config, err := environment.Start()
	if err != nil {
		t.Fatalf("start the API server (does KUBEBUILDER_ASSETS hold etcd and kube-apiserver?): %v", err)
	}
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI = true
	if err := CreateGateways(t.Context(), config, settings); err != nil {
		t.Fatal(err)
	}
	return config
}

// AcceptHTTPRoute writes the status that a gateway gives to the current generation of a route that
// it serves.
func AcceptHTTPRoute(ctx context.Context, c client.Client, key client.ObjectKey) error {
	route := &gatewayv1.HTTPRoute{}
	if err := c.Get(ctx, key, route); err != nil {
		return err
	}
	route.Status.Parents = nil
	for _, parent := range route.Spec.ParentRefs {
		status := gatewayv1.RouteParentStatus{ParentRef: parent, ControllerName: "routing.kubeflow.org/routingtest"}
		for _, condition := range []gatewayv1.RouteConditionType{gatewayv1.RouteConditionAccepted, gatewayv1.RouteConditionResolvedRefs} {
			status.Conditions = append(status.Conditions, metav1.Condition{
				Type: string(condition), Reason: string(condition), Status: metav1.ConditionTrue,
				ObservedGeneration: route.Generation, LastTransitionTime: metav1.Now(),
			})
		}
		route.Status.Parents = append(route.Status.Parents, status)
	}
	return c.Status().Update(ctx, route)
}
