//go:build istio

package istio_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
)

const (
	randomRoutes     = 350
	requestsPerRoute = 25
)

func TestBothBackEndsGiveTheModelsAnswersInIstiodsConfiguration(t *testing.T) {
	services := routemodel.Services{}
	for seed := range randomRoutes {
		s := routemodel.NewScenario(seed)
		services.Add(s.Owner, s.Route)
	}
	prepareIngresses(t, services)

	var checks []check
	onIstio, onGatewayAPI := routemodel.Coverage{}, routemodel.Coverage{}
	for seed := range randomRoutes {
		s := routemodel.NewScenario(seed)
		service, route := s.Build(t)
		if service != nil {
			routemodel.Create(t, harness.Cluster.Client, service.DeepCopy())
		}
		if route != nil {
			routemodel.Create(t, harness.Cluster.Client, routemodel.Deployable(route)...)
		}
		for range requestsPerRoute {
			in := s.Request()
			if service != nil {
				checks = append(checks, virtualServiceAPI.answers(in, s.AsDocumented(in), routemodel.AsIstioReads(service, in)))
				onIstio.Add(s, in)
			}
			if route != nil {
				checks = append(checks, httpRouteAPI.answers(in, s.AsDocumented(in), routemodel.AsGatewayAPIReads(route, in)))
				onGatewayAPI.Add(s, in)
			}
		}
	}
	eventually(t, checks...)
	onIstio.Check(t, 10, routemodel.OnlyHTTPRoute...)
	onGatewayAPI.Check(t, 10, routemodel.OnlyVirtualService...)
}
