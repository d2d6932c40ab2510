package library_test

import (
	"slices"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/shapes"
)

func TestTheRealCRDsTakeEachShapeAsItIs(t *testing.T) {
	routemodel.CreateNamespaces(t, harness.Cluster.Client)
	for _, shape := range shapes.All() {
		// The golden test holds the refusals.
		services, _ := shape.VirtualServices()
		routes, _ := shape.HTTPRoutes()
		for _, service := range services {
			checkStored(t, service, nil)
		}
		for _, route := range routes {
			checkStored(t, nil, route)
		}
	}
}

// The shapes take turns, since several take "/" on the same host.
func TestEachShapeAnswersItsExamplesOnTraefik(t *testing.T) {
	prepareTraefik(t, shapes.Services())
	for _, shape := range slices.DeleteFunc(shapes.All(), func(shape shapes.Shape) bool { return shape.NoHTTPRoute != "" }) {
		t.Run(shape.Name, func(t *testing.T) {
			routes, err := shape.HTTPRoutes()
			harness.Must(t, err)
			for _, route := range routes {
				routemodel.Create(t, harness.Cluster.Client, routemodel.Deployable(route)...)
			}
			// Only istiod's test can show that another gateway does not serve it.
			examples := slices.DeleteFunc(shape.Examples, func(example shapes.Example) bool {
				return !slices.ContainsFunc(routes, func(route *gatewayv1.HTTPRoute) bool { return routemodel.HasParent(route, example.Request.Gateway) })
			})
			if len(examples) == 0 {
				t.Fatal("no example is for a gateway of its routes")
			}
			harness.Eventually(t, func() error {
				for _, example := range examples {
					if err := traefikGives(t, example.Request, example.Answer); err != nil {
						return err
					}
				}
				return nil
			})
		})
		// Or one request to the next shape could happen to get its answer from this one's split.
		harness.Eventually(t, func() error { return traefikGives(t, shape.Examples[0].Request, routemodel.Answer{}) })
	}
}
