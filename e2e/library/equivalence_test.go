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
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	modelledRoutes   = 3000
	storedRoutes     = 150
	gatewayRoutes    = 40
	requestsPerRoute = 25
)

// build returns no HTTPRoute if the route has a header value that one cannot express.
func (s scenario) build(t *testing.T, namespace string) (*istiov1.VirtualService, *gatewayv1.HTTPRoute) {
	t.Helper()
	service, err := routing.BuildVirtualService(namespace, s.route, s.settings)
	if err != nil {
		t.Fatalf("%+v: %v", s.route, err)
	}
	expressible := true
	for _, rule := range s.route.Rules {
		for _, values := range []map[string]string{rule.Headers.Set, rule.Headers.Add} {
			for _, value := range values {
				expressible = expressible && value != "" && !strings.Contains(value, "%")
			}
		}
	}
	route, err := routing.BuildHTTPRoute(namespace, s.route, s.settings)
	if (err == nil) != expressible {
		t.Fatalf("%+v: %v", s.route, err)
	}
	return service, route
}

func (a answer) kind() string {
	switch {
	case a.Redirect != "":
		return "redirected"
	case a.Backend != "":
		return "forwarded"
	}
	return "not found"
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
		s, r := newScenario(seed)
		service, route := s.build(t, "team")
		for range requestsPerRoute {
			in := s.request(r)
			want := asDocumented(s.route, s.settings, in)
			diff := cmp.Diff(want, asIstioReads(service, in))
			if route != nil {
				diff += cmp.Diff(want, asGatewayAPIReads(route, in))
				seen[want.kind()]++
			}
			if diff != "" {
				t.Fatalf("seed %d, %+v under %+v:\n%s", seed, in, s.route, diff)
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
		s, _ := newScenario(seed)
		service, route := s.build(t, namespace)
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
		s, _ := newScenario(seed)
		if _, route := s.build(t, namespace); route != nil {
			harness.Create(t, route)
		}
	}
	seen := map[string]int{}
	for seed := range gatewayRoutes {
		s, r := newScenario(seed)
		service, route := s.build(t, namespace)
		if route == nil {
			continue
		}
		agrees := func(in request) error {
			diff := cmp.Diff(asIstioReads(service, in), askTraefik(t, s, in), cmpopts.IgnoreFields(answer{}, "Timeout")) // which Traefik ignores
			return harness.Expect(diff == "", "seed %d, %+v under %+v:\n%s", seed, in, s.route, diff)
		}
		for _, rule := range s.route.Rules {
			loaded := request{host: s.host, path: strings.TrimSuffix(rule.Prefix, "/") + "/", header: http.Header{}}
			harness.Eventually(t, func() error { return agrees(loaded) })
		}
		for range requestsPerRoute {
			in := s.request(r)
			harness.Must(t, agrees(in))
			seen[asIstioReads(service, in).kind()]++
		}
	}
	checkCoverage(t, seen, gatewayRoutes)
}

func askTraefik(t *testing.T, s scenario, in request) answer {
	t.Helper()
	header := in.header.Clone()
	header.Set("Host", in.host)
	got, err := harness.Do(t.Context(), http.MethodGet, harness.Cluster.GatewayURL+in.path+in.query, header, "")
	harness.Must(t, err)
	switch got.Status {
	case http.StatusNotFound:
		return answer{}
	case http.StatusOK:
		var echo harness.Echo
		harness.Must(t, json.Unmarshal([]byte(got.Body), &echo))
		result := answer{Backend: fmt.Sprint(echo.Pod, ":", echo.Port-8000), URI: echo.URI, Header: http.Header{}}
		for _, name := range headerNames {
			for _, value := range echo.Header.Values(name) {
				result.Header.Add(name, value)
			}
		}
		return result
	}
	location, err := url.Parse(got.Header.Get("Location"))
	harness.Must(t, err)
	if location.Hostname() != in.host {
		return answer{Redirect: fmt.Sprint(got.Status, " to ", location)}
	}
	port, _ := strconv.Atoi(location.Port())
	if s.settings.RedirectPort == 0 && port == 443 {
		port = 0 // the scheme's own
	}
	return redirectTo(got.Status, location.Scheme, int32(port), location.RequestURI())
}
