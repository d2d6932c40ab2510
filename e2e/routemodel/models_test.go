package routemodel_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/routemodel"
)

func TestBothBackEndsGiveTheDocumentedAnswer(t *testing.T) {
	const routes, requestsPerRoute = 3000, 25
	seen := routemodel.Coverage{}
	for seed := range routes {
		s := routemodel.NewScenario(seed)
		service, route := s.Build(t, "team")
		for range requestsPerRoute {
			in := s.Request()
			want := routemodel.AsDocumented(s.Route, s.Settings, in)
			diff := cmp.Diff(want, routemodel.AsIstioReads(service, in))
			if route != nil {
				diff += cmp.Diff(want, routemodel.AsGatewayAPIReads(route, in))
				seen.Add(want)
			}
			if diff != "" {
				t.Fatalf("seed %d, %+v under %+v:\n%s", seed, in, s.Route, diff)
			}
		}
	}
	seen.Check(t, routes)
}
