package routemodel

import (
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Build returns both objects, but no HTTPRoute if the route has a header value that one cannot express.
func (s Scenario) Build(t testing.TB, namespace string) (*istiov1.VirtualService, *gatewayv1.HTTPRoute) {
	t.Helper()
	service, err := routing.BuildVirtualService(namespace, s.Route, s.Settings)
	if err != nil {
		t.Fatalf("%+v: %v", s.Route, err)
	}
	expressible := true
	for _, rule := range s.Route.Rules {
		for _, values := range []map[string]string{rule.Headers.Set, rule.Headers.Add} {
			for _, value := range values {
				expressible = expressible && value != "" && !strings.Contains(value, "%")
			}
		}
	}
	route, err := routing.BuildHTTPRoute(namespace, s.Route, s.Settings)
	if (err == nil) != expressible {
		t.Fatalf("%+v: %v", s.Route, err)
	}
	return service, route
}
