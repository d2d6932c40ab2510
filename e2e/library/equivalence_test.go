package library_test

import (
	"slices"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	storedRoutes     = 150
	gatewayRoutes    = 100
	requestsPerRoute = 25
)

// checkStored does nothing for nil. A dry run is validated and defaulted like a write, and gives the gateway nothing to do.
func checkStored(t *testing.T, service *istiov1.VirtualService, route *gatewayv1.HTTPRoute) {
	t.Helper()
	store := func(object client.Object) {
		t.Helper()
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), object, client.FieldValidation("Strict"), client.DryRunAll))
	}
	if stored := service.DeepCopy(); service != nil {
		if store(stored); routing.CopyVirtualServiceFields(service, stored) {
			t.Errorf("the VirtualService %s needs an update", service.Name)
		}
	}
	if stored := route.DeepCopy(); route != nil {
		if store(stored); routing.CopyHTTPRouteFields(route, stored) {
			t.Errorf("the HTTPRoute %s needs an update", route.Name)
		}
	}
}

func TestTheRealCRDsTakeEachObjectAsItIs(t *testing.T) {
	routemodel.CreateNamespaces(t, harness.Cluster.Client)
	for seed := range storedRoutes {
		service, route := routemodel.NewScenario(seed).Build(t)
		checkStored(t, service, route)
	}
}

func TestTraefikAgrees(t *testing.T) {
	var scenarios []routemodel.Scenario
	var objects []client.Object
	services := routemodel.Services{}
	for seed := range gatewayRoutes {
		s := routemodel.NewScenario(seed)
		if _, route := s.Build(t); route != nil {
			scenarios, objects = append(scenarios, s), append(objects, routemodel.Deployable(route)...)
			services.Add(s.Owner, s.Route)
		}
	}
	prepareTraefik(t, services)
	routemodel.Create(t, harness.Cluster.Client, objects...)
	for _, s := range scenarios {
		for _, rule := range s.Route.Rules {
			loaded := s.RequestFor(rule)
			harness.Eventually(t, func() error { return traefikGives(t, loaded, s.AsDocumented(loaded)) })
		}
	}

	seen := routemodel.Coverage{}
	for _, s := range scenarios {
		for range requestsPerRoute {
			in := s.Request()
			in.Gateway = s.Gateways()[0]
			if err := traefikGives(t, in, s.AsDocumented(in)); err != nil {
				t.Fatalf("under %+v, %v", s.Route, err)
			}
			seen.Add(s, in)
		}
	}
	seen.Check(t, 3, slices.Concat(routemodel.OnlyVirtualService, []string{"not at this gateway"})...)
}

// This is why BuildHTTPRoute refuses the third header.
func TestTraefikWeighsHeadersAgainstTheLengthOfAPath(t *testing.T) {
	s := routemodel.Scenario{Owner: routemodel.Tenant, Settings: routemodel.SettingsFor(routemodel.Public), Host: "kubeflow.example"}
	short := routing.Rule{Prefix: "/a", ForwardBarePath: true, MatchHeaders: map[string]string{"X-A": "1", "X-B": "1"}, Service: "short", Port: 80}
	s.Route = routing.Route{Name: "weighed", Rules: []routing.Rule{short, {Prefix: "/a/b", ForwardBarePath: true, Service: "long", Port: 80}}}
	services := routemodel.Services{}
	services.Add(s.Owner, s.Route)
	prepareTraefik(t, services)
	_, route := s.Build(t)
	routemodel.Create(t, harness.Cluster.Client, route)

	in := s.RequestFor(short)
	in.Path = "/a/b/c"
	in.Header.Set("X-C", "1")
	want := s.AsDocumented(in)
	harness.Eventually(t, func() error { return traefikGives(t, in, want) })

	harness.Edit(t, route.Namespace, route.Name, func(route *gatewayv1.HTTPRoute) {
		match := &route.Spec.Rules[1].Matches[0]
		match.Headers = append(match.Headers, gatewayv1.HTTPHeaderMatch{Name: "x-c", Value: "1"})
	})
	want.Backends = routemodel.Shares{{Namespace: s.Owner, Name: "short", Port: 80}: 1}
	harness.Eventually(t, func() error { return traefikGives(t, in, want) })
}
