//go:build istio

package istio_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/shapes"
)

// The shapes take turns, since several take "/" on the same host.
func TestEachShapeAnswersItsExamplesInIstiodsConfiguration(t *testing.T) {
	prepareIngresses(t, shapes.Services())
	for _, shape := range shapes.All() {
		t.Run(shape.Name, func(t *testing.T) {
			var checks []check
			expect := func(api routeAPI, err error) {
				harness.Must(t, err)
				for _, example := range shape.Examples {
					checks = append(checks, api.answers(example.Request, example.Answer))
				}
			}
			if shape.NoVirtualService == "" {
				services, err := shape.VirtualServices()
				expect(virtualServiceAPI, err)
				for _, service := range services {
					routemodel.Create(t, harness.Cluster.Client, service)
				}
			}
			if shape.NoHTTPRoute == "" {
				routes, err := shape.HTTPRoutes()
				expect(httpRouteAPI, err)
				for _, route := range routes {
					routemodel.Create(t, harness.Cluster.Client, routemodel.Deployable(route)...)
				}
			}
			if len(checks) == 0 {
				t.Fatal("it has no back end, or no examples")
			}
			eventually(t, checks...)
		})
	}
}
