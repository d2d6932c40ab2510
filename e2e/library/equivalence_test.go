package library_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	storedRoutes     = 150
	gatewayRoutes    = 40
	requestsPerRoute = 25
)

func TestTheRealCRDsTakeEachObjectAsItIs(t *testing.T) {
	namespace := harness.Namespace(t)
	// A dry run is validated and defaulted like a write, and gives the gateway nothing to do.
	store := func(object client.Object) {
		t.Helper()
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), object, client.FieldValidation("Strict"), client.DryRunAll))
	}
	for seed := range storedRoutes {
		s := routemodel.NewScenario(seed)
		service, route := s.Build(t, namespace)
		storedService := service.DeepCopy()
		if store(storedService); routing.CopyVirtualServiceFields(service, storedService) {
			t.Errorf("seed %d: the VirtualService needs an update", seed)
		}
		if route != nil {
			storedRoute := route.DeepCopy()
			if store(storedRoute); routing.CopyHTTPRouteFields(route, storedRoute) {
				t.Errorf("seed %d: the HTTPRoute needs an update", seed)
			}
		}
	}
}

const backend = `
apiVersion: v1
kind: Pod
metadata: {namespace: %[1]s, name: %[2]s, labels: {app: %[2]s}}
spec: {containers: [{name: echo, image: echo, ports: [{containerPort: 8080}, {containerPort: 8081}]}]}
---
apiVersion: v1
kind: Service
metadata: {namespace: %[1]s, name: %[2]s}
spec:
  selector: {app: %[2]s}
  ports: [{name: http-a, port: 80, targetPort: 8080}, {name: http-b, port: 81, targetPort: 8081}]
`

func TestTraefikAgrees(t *testing.T) {
	namespace := harness.Namespace(t)
	for _, name := range []string{"one", "two"} {
		harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(backend, namespace, name))))
		harness.ReadyPod(t, namespace, "app", name)
	}
	for seed := range gatewayRoutes {
		s := routemodel.NewScenario(seed)
		if _, route := s.Build(t, namespace); route != nil {
			harness.Create(t, route)
		}
	}
	seen := routemodel.Coverage{}
	for seed := range gatewayRoutes {
		s := routemodel.NewScenario(seed)
		service, route := s.Build(t, namespace)
		if route == nil {
			continue
		}
		agrees := func(in routemodel.Request) error {
			diff := cmp.Diff(routemodel.AsIstioReads(service, in), askTraefik(t, s, in), cmpopts.IgnoreFields(routemodel.Answer{}, "Timeout")) // which Traefik ignores
			return harness.Expect(diff == "", "seed %d, %+v under %+v:\n%s", seed, in, s.Route, diff)
		}
		for _, rule := range s.Route.Rules {
			loaded := routemodel.Request{Host: s.Host, Path: strings.TrimSuffix(rule.Prefix, "/") + "/", Header: http.Header{}}
			harness.Eventually(t, func() error { return agrees(loaded) })
		}
		for range requestsPerRoute {
			in := s.Request()
			harness.Must(t, agrees(in))
			seen.Add(routemodel.AsIstioReads(service, in))
		}
	}
	seen.Check(t, gatewayRoutes)
}

func askTraefik(t *testing.T, s routemodel.Scenario, in routemodel.Request) routemodel.Answer {
	t.Helper()
	header := in.Header.Clone()
	header.Set("Host", in.Host)
	got, err := harness.Do(t.Context(), http.MethodGet, harness.Cluster.GatewayURL+in.Path+in.Query, header, "")
	harness.Must(t, err)
	switch got.Status {
	case http.StatusNotFound:
		return routemodel.Answer{}
	case http.StatusOK:
		var echo harness.Echo
		harness.Must(t, json.Unmarshal([]byte(got.Body), &echo))
		result := routemodel.Answer{Backend: fmt.Sprint(echo.Pod, ":", echo.Port-8000), URI: echo.URI, Header: http.Header{}}
		for _, name := range routemodel.HeaderNames {
			for _, value := range echo.Header.Values(name) {
				result.Header.Add(name, value)
			}
		}
		return result
	}
	location, err := url.Parse(got.Header.Get("Location"))
	harness.Must(t, err)
	if location.Hostname() != in.Host {
		return routemodel.Answer{Redirect: fmt.Sprint(got.Status, " to ", location)}
	}
	port, _ := strconv.Atoi(location.Port())
	if s.Settings.RedirectPort == 0 && port == 443 {
		port = 0 // the scheme's own
	}
	return routemodel.RedirectTo(got.Status, location.Scheme, int32(port), location.RequestURI())
}
