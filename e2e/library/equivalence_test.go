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
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	modelledRoutes   = 3000
	storedRoutes     = 150
	gatewayRoutes    = 40
	requestsPerRoute = 25
)

// build returns no HTTPRoute if the route has a header value that one cannot express.
func build(t *testing.T, s routemodel.Scenario, namespace string) (*istiov1.VirtualService, *gatewayv1.HTTPRoute) {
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

func checkCoverage(t *testing.T, seen map[string]int, least int) {
	t.Helper()
	t.Log(seen)
	for _, kind := range []string{"redirected", "forwarded", "not found"} {
		if seen[kind] < least {
			t.Errorf("only %d requests were %s", seen[kind], kind)
		}
	}
}

func TestBothBackEndsGiveTheDocumentedAnswer(t *testing.T) {
	seen := map[string]int{}
	for seed := range modelledRoutes {
		s := routemodel.NewScenario(seed)
		service, route := build(t, s, "team")
		for range requestsPerRoute {
			in := s.Request()
			want := routemodel.AsDocumented(s.Route, s.Settings, in)
			diff := cmp.Diff(want, routemodel.AsIstioReads(service, in))
			if route != nil {
				diff += cmp.Diff(want, routemodel.AsGatewayAPIReads(route, in))
				seen[want.Kind()]++
			}
			if diff != "" {
				t.Fatalf("seed %d, %+v under %+v:\n%s", seed, in, s.Route, diff)
			}
		}
	}
	checkCoverage(t, seen, modelledRoutes)
}

func TestTheRealCRDsTakeEachObjectAsItIs(t *testing.T) {
	namespace := harness.Namespace(t)
	// A dry run is validated and defaulted like a write, and gives the gateway nothing to do.
	store := func(object client.Object) {
		t.Helper()
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), object, client.FieldValidation("Strict"), client.DryRunAll))
	}
	for seed := range storedRoutes {
		s := routemodel.NewScenario(seed)
		service, route := build(t, s, namespace)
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
		if _, route := build(t, s, namespace); route != nil {
			harness.Create(t, route)
		}
	}
	seen := map[string]int{}
	for seed := range gatewayRoutes {
		s := routemodel.NewScenario(seed)
		service, route := build(t, s, namespace)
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
			seen[routemodel.AsIstioReads(service, in).Kind()]++
		}
	}
	checkCoverage(t, seen, gatewayRoutes)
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
