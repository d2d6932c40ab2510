package routingtest_test

import (
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

// This is the body of a controller's test.
func Example() {
	var t *testing.T // the test's parameter

	mgr, err := ctrl.NewManager(routingtest.Start(t, "config/crd"), ctrl.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := routing.AddToScheme(mgr.GetScheme()); err != nil {
		t.Fatal(err)
	}

	// Add the controller, start the manager, create an owner and wait for its HTTPRoute. No gateway
	// runs, so the test accepts the route, and can then expect the owner to become ready.
	if err := routingtest.AcceptHTTPRoute(t.Context(), mgr.GetClient(), client.ObjectKey{Namespace: "team", Name: "ui"}); err != nil {
		t.Fatal(err)
	}
}
