package routemodel_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
)

func TestBothBackEndsGiveTheDocumentedAnswer(t *testing.T) {
	const routes, requestsPerRoute, leastPerFeature = 3000, 25, 25
	const countedRoutes = 500 // counting costs more than answering
	onIstio, onGatewayAPI := routemodel.Coverage{}, routemodel.Coverage{}
	for seed := range routes {
		s := routemodel.NewScenario(seed)
		service, route := s.Build(t)
		for range requestsPerRoute {
			in := s.Request()
			want, diff := s.AsDocumented(in), ""
			if service != nil {
				diff += routemodel.Diff(want, routemodel.AsIstioReads(service, in))
			}
			if route != nil {
				diff += routemodel.Diff(want, routemodel.AsGatewayAPIReads(route, in))
			}
			if service != nil && seed < countedRoutes {
				onIstio.Add(s, in)
			}
			if route != nil && seed < countedRoutes {
				onGatewayAPI.Add(s, in)
			}
			if diff != "" {
				t.Fatalf("seed %d, %+v under %+v:\n%s", seed, in, s.Route, diff)
			}
		}
	}
	onIstio.Check(t, leastPerFeature, routemodel.OnlyHTTPRoute...)
	onGatewayAPI.Check(t, leastPerFeature, routemodel.OnlyVirtualService...)
}
