package routing_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// placed returns, for each back end, "<namespace>/<name> -> <the Service's namespace>" or the error.
func placed(owner string, route routing.Route, settings routing.Settings) (onIstio, onGatewayAPI string) {
	service, err := routing.BuildVirtualService(owner, route, settings)
	if onIstio = fmt.Sprint(err); err == nil {
		onIstio = service.Namespace + "/" + service.Name + " -> " + strings.Split(service.Spec.Http[0].Route[0].Destination.Host, ".")[1]
	}
	httpRoute, err := routing.BuildHTTPRoute(owner, route, settings)
	if onGatewayAPI = fmt.Sprint(err); err == nil {
		onGatewayAPI = fmt.Sprint(httpRoute.Namespace, "/", httpRoute.Name, " -> ", ptr.Deref(httpRoute.Spec.Rules[1].BackendRefs[0].Namespace, "its own"))
	}
	return onIstio, onGatewayAPI
}

func TestWhereARouteAndItsServicesAre(t *testing.T) {
	for _, test := range []struct{ owner, route, central, backend, onIstio, onGatewayAPI string }{
		{owner: "team", onIstio: "team/lab -> team", onGatewayAPI: "team/lab -> its own"},
		{owner: "team", backend: "data", onIstio: "team/lab -> data", onGatewayAPI: "team/lab -> data"},
		{owner: "team", route: "apps", onIstio: "apps/team.lab -> team", onGatewayAPI: "apps/team.lab -> team"},
		{owner: "team", route: "apps", backend: "apps", onIstio: "apps/team.lab -> apps", onGatewayAPI: "apps/team.lab -> its own"},
		{owner: "team", central: "routes", onIstio: "team/lab -> team", onGatewayAPI: "routes/team.lab -> team"},
		{owner: "team", central: "team", onIstio: "team/lab -> team", onGatewayAPI: "team/lab -> its own"},
		{owner: "team", route: "apps", central: "routes", onIstio: "apps/team.lab -> team", onGatewayAPI: "apps/team.lab -> team"},
		{route: "apps", onIstio: "apps/lab -> apps", onGatewayAPI: "apps/lab -> its own"},
		{central: "routes", backend: "data", onIstio: "/lab -> data", onGatewayAPI: "routes/lab -> data"},
		// An HTTPRoute without a namespace works in any, but a VirtualService spells out that of its Services.
		{onIstio: "namespace: Required", onGatewayAPI: "/lab -> its own"},
		{central: "routes", onIstio: "namespace: Required", onGatewayAPI: "namespace: Required"},
		{owner: "Team", onIstio: "namespace: Invalid", onGatewayAPI: "namespace: Invalid"},
	} {
		route, settings := refusal{change: backends(routing.Backend{Name: "lab", Port: 80, Namespace: test.backend})}.route(), routing.DefaultSettings()
		route.Namespace, settings.HTTPRouteNamespace = test.route, test.central
		if onIstio, onGatewayAPI := placed(test.owner, route, settings); !strings.HasPrefix(onIstio, test.onIstio) || !strings.HasPrefix(onGatewayAPI, test.onGatewayAPI) {
			t.Errorf("%+v gives %q and %q", test, onIstio, onGatewayAPI)
		}
	}
}

func TestANameLeavesRoomForTheOwnersNamespace(t *testing.T) {
	for length, want := range map[int]string{248: "apps/team.aaa", 249: "name: Invalid"} {
		route := plainRoute()
		route.Name, route.Namespace = strings.Repeat("a", length), "apps"
		if onIstio, onGatewayAPI := placed("team", route, routing.DefaultSettings()); !strings.HasPrefix(onIstio, want) || !strings.HasPrefix(onGatewayAPI, want) {
			t.Errorf("%d characters give %q and %q", length, onIstio, onGatewayAPI)
		}
	}
}

func TestABuilderRefusesOnlyTheUnsetSettingsThatItNeeds(t *testing.T) {
	const built = "team/lab ->"
	own := all(hosts("own.example"), gateways("edge/own"))
	for _, test := range []struct {
		change                change
		settings              routing.Settings
		onIstio, onGatewayAPI string
	}{
		{all(), routing.Settings{}, "[settings.hosts: Required", "settings.gatewayName: Required"},
		{own, routing.Settings{}, "settings.clusterDomain: Required", built},
		{own, routing.Settings{ClusterDomain: "a"}, built, built},
		{all(), routing.Settings{ClusterDomain: "a", Hosts: []string{"*"}, GatewayName: "a"}, "settings.istioGateways: Required", built},
		// Without gateways, a VirtualService for a named host serves the mesh.
		{all(), routing.Settings{ClusterDomain: "a", Hosts: []string{"a.example"}}, built, "settings.gatewayName: Required"},
	} {
		onIstio, onGatewayAPI := placed("team", refusal{change: test.change}.route(), test.settings)
		if !strings.HasPrefix(onIstio, test.onIstio) || !strings.HasPrefix(onGatewayAPI, test.onGatewayAPI) {
			t.Errorf("%+v gives %q and %q", test.settings, onIstio, onGatewayAPI)
		}
	}
}

func TestARouteListsEachBackEndThatGetsRequestsOnce(t *testing.T) {
	route := splitRoute()
	and(backends(pool("stable")))(&route, nil)
	and(prefix("/again"), backends(routing.Backend{Name: "stable", Port: 80, Kind: "Service", Weight: 3}))(&route, nil)
	want := []routing.Backend{
		{Name: "site", Namespace: "routes", Port: 80, Kind: "Service"},
		{Name: "stable", Port: 80, Kind: "Service"},
		{Name: "canary", Namespace: "trials", Port: 80, Kind: "Service"},
		{Name: "fast", Port: 80, Kind: "Service"},
		{Name: "stable", Port: 81, Kind: "Service"},
		pool("stable"),
	}
	if diff := cmp.Diff(want, route.Backends()); diff != "" {
		t.Error(diff)
	}
}
