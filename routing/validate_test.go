package routing_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func all(changes ...change) change {
	return func(route *routing.Route, rule *routing.Rule) {
		for _, next := range changes {
			next(route, rule)
		}
	}
}

func exact(_ *routing.Route, rule *routing.Rule)     { rule.Exact = true }
func forward(_ *routing.Route, rule *routing.Rule)   { rule.ForwardBarePath = true }
func catchAll(route *routing.Route, _ *routing.Rule) { route.CatchAll = true }

var ownRoot = all(hosts("own.example"), prefix("/"))

func regex(text string) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.Regex = text }
}

func matching(values map[string]string) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.MatchHeaders = values }
}

func match(name, value string) change { return matching(map[string]string{name: value}) }

func rewriteHost(host string) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.RewriteHost = host }
}

func gateways(names ...string) change {
	return func(route *routing.Route, _ *routing.Rule) { route.Gateways = names }
}

func backends(list ...routing.Backend) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.Service, rule.Port, rule.Backends = "", 0, list }
}

func weighted(name string) routing.Backend { return routing.Backend{Name: name, Port: 80, Weight: 1} }

func pool(name string) routing.Backend {
	return routing.Backend{Name: name, Group: "inference.networking.k8s.io", Kind: "InferencePool"}
}

// and adds a rule, which starts as that of plainRoute. It must be the last change to the first rule.
func and(changes ...change) change {
	return func(route *routing.Route, _ *routing.Rule) {
		rule := plainRoute().Rules[0]
		all(changes...)(route, &rule)
		route.Rules = append(route.Rules, rule)
	}
}

func asYAML(t testing.TB, object any) string {
	t.Helper()
	text, err := yaml.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func wantError(t *testing.T, err error, start string) {
	t.Helper()
	if !strings.HasPrefix(strings.TrimPrefix(fmt.Sprint(err), "["), start) {
		t.Errorf("got %.300v, want %q", err, start)
	}
}

func TestABadMatchBackEndOrGatewayIsRefusedByItsField(t *testing.T) {
	for _, test := range []refusal{
		{func(r *routing.Route, _ *routing.Rule) { r.Namespace = "a.b" }, "namespace: Invalid"},
		{gateways("edge/a", "public"), "gateways[1]: Invalid"},
		{gateways("edge/a/b"), "gateways[0]: Invalid"},
		{gateways("/a"), "gateways[0]: Invalid"},
		{gateways(""), "gateways[0]: Invalid"},
		{gateways(" Mesh "), "gateways[0]: Forbidden"},
		{gateways(numbered(17, func(name string) string { return "edge/" + name })...), "gateways: Too many"},

		{all(prefix("/"), exact), "rules[0].prefix: Forbidden"},
		{all(prefix("/"), regex("/a")), "rules[0].prefix: Forbidden"},
		{all(prefix("/"), match("a", "b")), "rules[0].prefix: Forbidden"},
		{all(prefix("/"), gateways("edge/own")), "rules[0].prefix: Forbidden"},
		{all(exact, forward), "rules[0].prefix: Forbidden"},
		{all(exact, regex("/a")), "rules[0].prefix: Forbidden"},
		{all(forward, regex("/a")), "rules[0].prefix: Forbidden"},

		{all(exact, and(exact)), "rules[1].prefix: Duplicate"},
		{all(regex("/a"), and(regex(" ^/a "))), "rules[1].prefix: Duplicate"},
		{all(match("A", "b"), and(match(" a", "b "))), "rules[1].prefix: Duplicate"},
		{and(forward, match("a", "b")), "rules[0].forwardBarePath: Required value: rules[1]"},
		{all(prefix("/a"), exact, and(prefix("/a/"))), "rules[1].forwardBarePath: Required value: rules[0]"},

		{regex("/a("), "rules[0].regex: Invalid"},
		{regex("/a b"), "rules[0].regex: Invalid"},
		{regex("/a`"), "rules[0].regex: Invalid"},
		{regex(`/a"`), "rules[0].regex: Invalid"},
		{regex("/é"), "rules[0].regex: Invalid"},
		{regex("/" + strings.Repeat("a", 1000)), "rules[0].regex: Too long"},

		{match("a b", "c"), "rules[0].matchHeaders[a b]: Invalid"},
		{match(":authority", "c"), "rules[0].matchHeaders[:authority]: Invalid"},
		{match(" HOST", "a"), "rules[0].matchHeaders[ HOST]: Forbidden"},
		{match("a", " "), "rules[0].matchHeaders[a]: Required"},
		{match("a", "b\nc"), "rules[0].matchHeaders[a]: Invalid"},
		{match("a", strings.Repeat("v", 8193)), "rules[0].matchHeaders[a]: Too long"},
		{matching(map[string]string{"A": "1", "a": "2"}), "rules[0].matchHeaders[a]: Duplicate"},
		{matching(headers(17)), "rules[0].matchHeaders: Too many"},

		{rewriteHost("a.example:80"), "rules[0].rewriteHost: Invalid"},
		{rewriteHost("*.example"), "rules[0].rewriteHost: Invalid"},
		{rewriteHost("%REQ(a)%"), "rules[0].rewriteHost: Invalid"},

		{func(_ *routing.Route, r *routing.Rule) { r.Backends = []routing.Backend{weighted("a")} }, "rules[0].backends: Forbidden"},
		{backends(numbered(17, weighted)...), "rules[0].backends: Too many"},
		{backends(routing.Backend{Name: "a", Port: 80}, routing.Backend{Name: "b", Port: 80}), "rules[0].backends[0].weight: Required"},
		{backends(weighted("a"), routing.Backend{Name: "b", Port: 80, Weight: -1}), "rules[0].backends[1].weight: Invalid"},
		{backends(routing.Backend{Name: "a", Port: 80, Weight: 1_000_001}), "rules[0].backends[0].weight: Invalid"},
		{backends(weighted("a.other")), "rules[0].backends[0].name: Invalid"},
		{backends(routing.Backend{Name: "a"}), "rules[0].backends[0].port: Invalid"},
		{backends(routing.Backend{Name: "a", Port: 80, Namespace: "b.svc"}), "rules[0].backends[0].namespace: Invalid"},
		{backends(routing.Backend{Name: "a", Port: 80, Kind: "service"}), "rules[0].backends[0].group: Required"},
		{backends(routing.Backend{Name: "a", Group: "a/v1", Kind: "Pool"}), "rules[0].backends[0].group: Invalid"},
		{backends(routing.Backend{Name: "a", Group: "a.example"}), "rules[0].backends[0].kind: Invalid"},
		{backends(routing.Backend{Name: "a", Group: "a.example", Kind: "Pool", Port: -1}), "rules[0].backends[0].port: Invalid"},
		{backends(pool("A")), "rules[0].backends[0].name: Invalid"},
	} {
		route := test.route()
		_, serviceErr := routing.BuildVirtualService("team", route, bothBackEnds())
		_, routeErr := routing.BuildHTTPRoute("team", route, bothBackEnds())
		for _, err := range []error{route.Validate(bothBackEnds()), route.Check(bothBackEnds()), serviceErr, routeErr} {
			wantError(t, err, test.want)
		}
	}
}

func TestRoutesJustWithinTheLimitsAreAccepted(t *testing.T) {
	for name, edit := range map[string]change{
		"16 gateways":                      gateways(numbered(16, func(name string) string { return "edge/" + name })...),
		"16 back ends":                     backends(numbered(16, weighted)...),
		"16 headers to match":              matching(headers(16)),
		"the largest weight":               backends(weighted("a"), routing.Backend{Name: "b", Port: 80, Weight: 1_000_000}),
		"an only back end of weight 0":     backends(routing.Backend{Name: "a", Port: 80}),
		"a catch-all":                      all(prefix("/"), catchAll),
		"an exact root":                    all(prefix("/"), catchAll, exact, func(_ *routing.Route, r *routing.Rule) { r.Rewrite = "/home" }),
		"a match on the user":              match("kubeflow-userid", "100%"),
		"an exact path beside its prefix":  and(exact),
		"an exact bare path, forwarded":    all(prefix("/a"), exact, and(prefix("/a"), forward)),
		"an exact path beside expressions": all(ownRoot, regex("/a.*"), and(prefix("/a"), exact)),
		"the longest expression":           all(ownRoot, regex("/"+strings.Repeat("a", 1017))),
		"as many headers as characters":    all(prefix("/a"), matching(headers(2)), and(prefix("/a/b"))),
		"headers on a path that is apart":  all(prefix("/a"), matching(headers(3)), and(prefix("/b/b"))),
		"headers on the root":              all(ownRoot, matching(headers(3)), and(prefix("/a"))),
		"16 prefixes without redirects":    eachOf(16, forward),
		"64 exact paths to one Service":    eachOf(64, exact),
	} {
		if err := (refusal{change: edit}).route().Check(bothBackEnds()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func eachOf(count int, edit change) change {
	return func(route *routing.Route, _ *routing.Rule) {
		route.Rules = rules(count)
		for i := range route.Rules {
			edit(route, &route.Rules[i])
		}
	}
}

func TestCaseSpacesAndOrderChangeNoObject(t *testing.T) {
	service := routing.Backend{Name: "lab", Port: 80}
	for name, spellings := range map[string][]change{
		"gateways":        {gateways("edge/a", "edge/b"), gateways(" Edge/B\n", "EDGE/A", "edge/b")},
		"a host rewrite":  {rewriteHost("inner.example"), rewriteHost("\tInner.EXAMPLE ")},
		"no host rewrite": {all(), rewriteHost(" ")},
		"a header match":  {match("x-lane", "Fast"), match(" X-LANE", " Fast\r\n")},
		"an expression":   {all(ownRoot, regex("/a+")), all(ownRoot, regex(" ^/a+\n"))},
		"a bare path":     {all(prefix("/a"), forward), all(prefix("/a/"), forward)},
		"rules":           {all(match("a", "b"), and(), and(exact)), all(exact, and(), and(match("a", "b")))},
		"one Service": {
			all(), backends(service), backends(routing.Backend{Name: "lab", Port: 80, Namespace: "team", Kind: "Service", Weight: 7}),
			backends(routing.Backend{Name: "idle", Port: 80}, weighted("lab")),
		},
		"the owner's namespace": {all(), func(r *routing.Route, _ *routing.Rule) { r.Namespace = "team" }},
	} {
		var objects []string
		for _, spelling := range spellings {
			route := refusal{change: spelling}.route()
			objects = append(objects, asYAML(t, []any{virtualServices.mustBuild(t, route), httpRoutes.mustBuild(t, route)}))
		}
		if objects = slices.Compact(objects); len(objects) > 1 {
			t.Errorf("%s:\n%s", name, cmp.Diff(objects[0], objects[1]))
		}
	}
}

func TestAnExpressionStaysUnderItsPrefix(t *testing.T) {
	// Each has a rest that it matches.
	for text, rest := range map[string]string{
		"/": "/", "/a$": "/a", "^/a$": "/a", "/a|/b.": "/bc", "(/a)|(/b)": "/b", "(/[a-z]+)+": "/a/b", "(/a){1,2}": "/a/a", "(?i)/a": "/A", `[/]\w`: "/a",
	} {
		service := virtualServices.mustBuild(t, refusal{change: all(prefix("/v1.2"), regex(text))}.route())
		whole := regexp.MustCompile(service.Spec.Http[0].Match[0].Uri.GetRegex())
		for path, want := range map[string]bool{"/v1.2" + rest: true, rest: false, "/v1x2" + rest: false, "/V1.2" + rest: false, "/x/v1.2" + rest: false, "/v1.2" + rest + "/-": false} {
			if whole.MatchString(path) != want {
				t.Errorf("%s, as %s: a match on %s should be %t", text, whole, path, want)
			}
		}
	}
	for _, text := range []string{" ", "^", "a", ".*", "/?a", "/*", "(/a)?", "(/a){0,2}", "/a|b", "/a|", "[/a]", "/a)|(?:/b", `/a\Q`, "^^/a$", `\A/a$`, "/a|^/b"} {
		wantError(t, refusal{change: regex(text)}.route().Validate(bothBackEnds()), "rules[0].regex: Invalid")
	}
}
