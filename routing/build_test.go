package routing_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func plainRoute() routing.Route {
	return routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/notebook/team/lab/", Service: "lab", Port: 80}}}
}

func fullRoute() routing.Route {
	return routing.Route{
		Name: "model", Hosts: []string{"Model.Example", "*.models.example", "a.models.example"},
		Labels: map[string]string{"app": "model"}, Annotations: map[string]string{"note": "n"},
		Rules: []routing.Rule{
			{Prefix: "/", Service: "site", Port: 80},
			{Prefix: "/api", Service: "api", Port: 8080, Rewrite: "/", Timeout: 61500 * time.Millisecond},
			{Prefix: "/api/v2/", Service: "api", Port: 8082, Rewrite: "/v2", Headers: routing.Headers{
				Set: map[string]string{"X-Root": " /api/v2/ ", "A": "b"}, Add: map[string]string{"Via": "gateway"}, Remove: []string{"X-Debug", "Cookie"},
			}},
		},
	}
}

// splitRoute uses the fields that fullRoute does not, as far as both back ends have them.
func splitRoute() routing.Route {
	return routing.Route{
		Name: "model", Namespace: "routes", Hosts: []string{"kubeflow.example"}, Gateways: []string{"edge/public", "edge/inner"}, CatchAll: true,
		Rules: []routing.Rule{
			{Prefix: "/", RewriteHost: "site.example", Backends: []routing.Backend{{Name: "site", Namespace: "routes", Port: 80}}},
			{Prefix: "/predict", ForwardBarePath: true, Rewrite: "/v1", Backends: []routing.Backend{
				{Name: "stable", Port: 80, Weight: 90}, {Name: "canary", Namespace: "trials", Port: 80, Weight: 10}, {Name: "retired", Port: 80},
			}},
			{Prefix: "/predict", ForwardBarePath: true, MatchHeaders: map[string]string{"X-Lane": "fast"}, Service: "fast", Port: 80},
			{Prefix: "/health", Exact: true, Rewrite: "/healthz", Service: "stable", Port: 81},
			{Prefix: "/health/", Exact: true, Rewrite: "/healthz", Service: "stable", Port: 81},
		},
	}
}

func regexRoute() routing.Route {
	return routing.Route{Name: "model", Hosts: []string{"model.example"}, Rules: []routing.Rule{
		{Prefix: "/", Service: "predictor", Port: 80},
		{Prefix: "/", Regex: "/v1/[^/]+:explain", Service: "explainer", Port: 80},
	}}
}

func redirectRoute() routing.Route {
	return routing.Route{Name: "lab", Rules: []routing.Rule{
		{Prefix: "/lab", Service: "lab", Port: 80},
		{Prefix: "/lab", MatchHeaderRegexes: map[string]string{"Accept": "text/html.*"}, RedirectPath: "/stopped"},
		{Prefix: "/moved", ForwardBarePath: true, RedirectHost: " New.Example"},
		{Prefix: "/old", RedirectHost: "new.example", RedirectPath: "/"},
	}}
}

func bothBackEnds() routing.Settings {
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI = true
	return settings
}

func TestGoldenObjects(t *testing.T) {
	behindTLS := routing.DefaultSettings()
	behindTLS.RedirectScheme, behindTLS.RedirectPort, behindTLS.GatewaySection, behindTLS.ClusterDomain = "https", 8443, "web", "corp.example"
	for name, test := range map[string]struct {
		route    routing.Route
		settings routing.Settings
	}{
		"plain": {plainRoute(), routing.DefaultSettings()}, "full": {fullRoute(), behindTLS},
		"split": {splitRoute(), routing.DefaultSettings()}, "regex": {regexRoute(), routing.DefaultSettings()},
		"redirect": {redirectRoute(), routing.DefaultSettings()},
	} {
		service, serviceErr := routing.BuildVirtualService("team", test.route, test.settings)
		route, routeErr := routing.BuildHTTPRoute("team", test.route, test.settings)
		if serviceErr != nil || routeErr != nil {
			t.Fatal(serviceErr, routeErr)
		}
		got, err := yaml.Marshal(map[string]any{"VirtualService": service, "HTTPRoute": route})
		if err != nil {
			t.Fatal(err)
		}
		compareWithFile(t, name+".yaml", got)
	}
}

func compareWithFile(t *testing.T, name string, got []byte) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), string(got)); err != nil || diff != "" {
		t.Errorf("%s: %v\n%s", path, err, diff)
	}
}

func numbered[T any](count int, item func(name string) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(fmt.Sprint("n", i))
	}
	return items
}

func rules(count int) []routing.Rule {
	return numbered(count, func(name string) routing.Rule { return routing.Rule{Prefix: "/" + name, Service: "a", Port: 80} })
}

func headers(count int) map[string]string {
	values := map[string]string{}
	numbered(count, func(name string) string { values[name] = "v"; return name })
	return values
}

type change func(route *routing.Route, rule *routing.Rule)

func set(name, value string) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.Headers.Set = map[string]string{name: value} }
}

func prefix(path string) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.Prefix = path }
}

func hosts(names ...string) change {
	return func(route *routing.Route, _ *routing.Rule) { route.Hosts = names }
}

type refusal struct {
	change change
	want   string
}

func (r refusal) route() routing.Route {
	route := plainRoute()
	r.change(&route, &route.Rules[0])
	return route
}

func TestNeitherBackEndTakesAnInvalidRoute(t *testing.T) {
	settings := routing.DefaultSettings()
	settings.Hosts, settings.IdentityHeaders = []string{"kubeflow.example"}, []string{"X-Auth-User"}
	root := func(host string) change {
		return func(route *routing.Route, rule *routing.Rule) { route.Hosts, rule.Prefix = []string{host}, "/" }
	}
	for _, test := range []refusal{
		{func(r *routing.Route, _ *routing.Rule) { r.Name = "Lab" }, "name: Invalid"},
		{func(r *routing.Route, _ *routing.Rule) { r.Labels = map[string]string{"a": "b c"} }, "labels: Invalid"},
		{func(r *routing.Route, _ *routing.Rule) { r.Rules = nil }, "rules: Required"},
		{func(r *routing.Route, _ *routing.Rule) { r.Rules = rules(257) }, "rules: Too many"},
		{func(r *routing.Route, _ *routing.Rule) { r.Rules = rules(2); r.Rules[1].Prefix = "/n0/" }, "rules[1].prefix: Duplicate"},
		{hosts("*"), "hosts[0]: Invalid"},
		{hosts("a.example", "b.example:80"), "hosts[1]: Invalid"},
		{prefix(""), `rules[0].prefix: Invalid value: "": must start with "/"`},
		{prefix("/a//b"), "segment"},
		{prefix("//"), "segment"},
		{prefix("/a/../b"), "segment"},
		{prefix("/a%2fb"), "may hold only"},
		{prefix("/a?b"), "may hold only"},
		{prefix("/a\n"), "may hold only"},
		{prefix("/" + strings.Repeat("a", 1023)), "rules[0].prefix: Too long"},
		{prefix("/"), "hosts of its own"},
		{root("Kubeflow.Example"), "hosts of its own"},
		{root("*.example"), "hosts of its own"},
		{func(_ *routing.Route, r *routing.Rule) { r.Rewrite = "a" }, "rules[0].rewrite: Invalid"},
		{func(_ *routing.Route, r *routing.Rule) { r.Service = "lab.other" }, "rules[0].service: Invalid"},
		{func(_ *routing.Route, r *routing.Rule) { r.Port = 65536 }, "rules[0].port: Invalid"},
		{func(_ *routing.Route, r *routing.Rule) { r.Timeout = -time.Second }, "rules[0].timeout: Invalid"},
		{func(_ *routing.Route, r *routing.Rule) { r.Timeout = time.Microsecond }, "rules[0].timeout: Invalid"},
		{set("Kubeflow-UserID", "a"), "rules[0].headers.set[Kubeflow-UserID]: Forbidden"},
		{set(" kubeflow_groups", "a"), "Forbidden"},
		{set("x-auth-user", "a"), "Forbidden"},
		{set("Host", "a"), "Forbidden"},
		{set("Content-Length", "0"), "Forbidden"},
		{set(":authority", "a"), "HTTP header name"},
		{set("a", "b\r\nc: d"), "control characters"},
		{set("a", "\xff"), "UTF-8"},
		{set("a", strings.Repeat("v", 8193)), "Too long"},
		{set(strings.Repeat("a", 257), "v"), "Too long"},
		{func(_ *routing.Route, r *routing.Rule) { r.Headers.Add = map[string]string{"A": "1", "a": "2"} }, "headers.add[a]: Duplicate"},
		{func(_ *routing.Route, r *routing.Rule) { r.Headers.Add = headers(65) }, "headers.add: Too many"},
		{func(_ *routing.Route, r *routing.Rule) { r.Headers.Remove = numbered(65, strings.ToLower) }, "headers.remove: Too many"},
		{hosts(numbered(65, strings.ToLower)...), "hosts: Too many"},
		{func(_ *routing.Route, r *routing.Rule) { r.Headers.Remove = []string{"a", "kubeflow-userid"} }, "headers.remove[1]: Forbidden"},
	} {
		_, serviceErr := routing.BuildVirtualService("team", test.route(), settings)
		_, routeErr := routing.BuildHTTPRoute("team", test.route(), settings)
		for _, err := range []error{test.route().Validate(settings), serviceErr, routeErr} {
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %.200v, want %q", err, test.want)
			}
		}
	}
}

func TestWhatAnHTTPRouteCannotExpressIsAnError(t *testing.T) {
	for _, test := range []refusal{
		{func(r *routing.Route, _ *routing.Rule) { r.Rules = rules(16) }, "rules[15]: Forbidden: an HTTPRoute holds 16 rules"},
		{hosts(numbered(17, strings.ToLower)...), "hosts: Forbidden"},
		{hosts("192.0.2.1"), "hosts[0]: Invalid"},
		{set("A", "%REQ(cookie)%"), "rules[0].headers.set[a]: Forbidden"},
		{set("A", " "), "1 to 4096 bytes"},
		{set("A", strings.Repeat("v", 4097)), "1 to 4096 bytes"},
		{func(_ *routing.Route, r *routing.Rule) { r.Headers.Add = headers(17) }, "rules[0].headers.add: Forbidden"},
		{func(_ *routing.Route, r *routing.Rule) { r.Headers.Remove = numbered(17, strings.ToLower) }, "rules[0].headers.remove: Forbidden"},
		{func(_ *routing.Route, r *routing.Rule) {
			r.Headers = routing.Headers{Add: headers(1), Remove: []string{"N0"}}
		}, "one of set, add and remove"},
		{func(_ *routing.Route, r *routing.Rule) { r.Timeout = 100000 * time.Hour }, "rules[0].timeout: Invalid"},
		{func(route *routing.Route, r *routing.Rule) {
			route.Hosts, r.Prefix, r.Rewrite = []string{"a.example"}, "/", "/v1"
		}, "rules[0].rewrite: Forbidden"},
	} {
		if _, err := routing.BuildVirtualService("team", test.route(), routing.DefaultSettings()); err != nil {
			t.Errorf("a VirtualService refuses it too: %v", err)
		}
		if _, err := routing.BuildHTTPRoute("team", test.route(), routing.DefaultSettings()); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %.200v, want %q", err, test.want)
		}
	}
}

func TestEnvoyDoesNotEvaluateAHeaderValue(t *testing.T) {
	service, err := routing.BuildVirtualService("team", refusal{change: set("A", "%REQ(cookie)% 5%")}.route(), routing.DefaultSettings())
	if err != nil {
		t.Fatal(err)
	}
	if got := service.Spec.Http[0].Headers.Request.Set["a"]; got != "%%REQ(cookie)%% 5%%" {
		t.Errorf("got %q", got)
	}
}
