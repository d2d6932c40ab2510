package routing_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func oneOf[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

// releasedRoute uses only the fields of the first release. Its settings are often far from the defaults.
func releasedRoute(r *rand.Rand) (routing.Route, routing.Settings) {
	route := routing.Route{
		Name: "lab", Hosts: oneOf(r, nil, []string{"Own.Example"}, []string{"b.example", "*.a.example", "x.a.example"}, []string{"192.0.2.1"}),
		Labels: oneOf(r, nil, map[string]string{"app": "lab"}), Annotations: oneOf(r, nil, map[string]string{"note": "n"}),
	}
	prefixes := []string{"/", "/a", "/ab/", "/a/b", "/a/b/c/", "/b", "/v1.2/x", "/a*", "/z/y/x", "/c/"}
	for _, i := range r.Perm(len(prefixes))[:oneOf(r, 1, 1, 2, 3, 4, 8, 9)] {
		route.Rules = append(route.Rules, routing.Rule{
			Prefix: prefixes[i], Service: oneOf(r, "one", "two"), Port: oneOf[int32](r, 80, 8888),
			Rewrite: oneOf(r, "", "", "/", "/a/", "/b"), Timeout: oneOf(r, 0, 1500*time.Millisecond, time.Hour),
			Headers: routing.Headers{
				Set:    oneOf(r, nil, map[string]string{}, map[string]string{"X-Root": " /a/ ", "b": "é"}),
				Add:    oneOf(r, nil, nil, nil, nil, nil, nil, map[string]string{"Via": "a"}, map[string]string{"Via": oneOf(r, "a", "5%")}),
				Remove: oneOf(r, nil, []string{"X-B", "x-a", "x-b"}),
			},
		})
	}
	settings := routing.Settings{
		IstioGateways: oneOf(r, []string{"kubeflow/kubeflow-gateway"}, []string{"z/z", "a"}),
		GatewayName:   "edge", GatewayNamespace: oneOf(r, "", "kubeflow"), GatewaySection: oneOf(r, "", "web"),
		Hosts:          oneOf(r, []string{"*"}, []string{"Kubeflow.Example", "*.other.example"}),
		RedirectScheme: oneOf(r, "", "https"), RedirectPort: oneOf[int32](r, 0, 8443), ClusterDomain: oneOf(r, "cluster.local", "corp.example"),
	}
	if len(route.Hosts) > 0 && r.IntN(3) == 0 {
		settings.Hosts, settings.IstioGateways = nil, nil
	}
	return route, settings
}

func digest(t *testing.T, parts ...any) string {
	text, err := yaml.Marshal(parts)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(text))
}

func releasedDigests(t *testing.T, seed int) string {
	route, settings := releasedRoute(rand.New(rand.NewPCG(uint64(seed), 0)))
	onIstio, onGatewayAPI := "refused", "refused"
	if service, err := routing.BuildVirtualService("team", route, settings); err == nil {
		onIstio = digest(t, service.ObjectMeta, &service.Spec)
	}
	if httpRoute, err := routing.BuildHTTPRoute([]string{"team", "team", ""}[seed%3], route, settings); err == nil {
		onGatewayAPI = digest(t, httpRoute.ObjectMeta, httpRoute.Spec)
	}
	return onIstio + " " + onGatewayAPI
}

// An upgrade must rewrite no route. Commit 1ab9e5b gave the lines of this file, one for each seed, so -update leaves it alone.
func TestRoutesOfTheFirstReleaseGiveTheSameObjects(t *testing.T) {
	recorded, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	for seed, want := range strings.Split(strings.TrimSpace(string(recorded)), "\n") {
		if got := releasedDigests(t, seed); got != want {
			route, settings := releasedRoute(rand.New(rand.NewPCG(uint64(seed), 0)))
			t.Fatalf("seed %d gives %q, not %q: %+v under %+v", seed, got, want, route, settings)
		}
	}
}
