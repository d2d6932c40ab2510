package routing_test

import (
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// testLimits takes routes that are valid, and that only the back end which the settings turn on refuses.
func testLimits(t *testing.T, useIstio bool, tests []refusal) {
	on, off := routing.DefaultSettings(), routing.DefaultSettings()
	on.UseIstio, on.UseGatewayAPI, off.UseIstio, off.UseGatewayAPI = useIstio, !useIstio, !useIstio, useIstio
	for _, test := range tests {
		route := test.route()
		_, refused := routing.BuildVirtualService("team", route, on)
		_, other := routing.BuildHTTPRoute("team", route, on)
		if !useIstio {
			refused, other = other, refused
		}
		wantError(t, refused, test.want)
		wantError(t, route.Check(on), test.want)
		if other != nil || route.Check(off) != nil {
			t.Errorf("%s: the other back end gives %v and %v", test.want, other, route.Check(off))
		}
	}
}

func TestMatchesAndBackEndsBeyondAVirtualService(t *testing.T) {
	testLimits(t, true, []refusal{
		{backends(pool("a")), "rules[0].backends[0].kind: Forbidden"},
		{backends(weighted("a"), pool("b")), "rules[0].backends[1].kind: Forbidden"},
		{backends(routing.Backend{Name: "a", Group: "serving.knative.dev", Kind: "Service"}), "rules[0].backends[0].kind: Forbidden"},
		{gateways("edge/a", "edge/b.example"), "gateways[1]: Invalid"},
		{gateways("edge/" + strings.Repeat("a", 64)), "gateways[0]: Invalid"},
		{match(" Method", "GET"), "rules[0].matchHeaders[ Method]: Forbidden"},
		{all(prefix("/"), catchAll, match("a", "b")), "rules[0].prefix: Forbidden"},
	})
}

func TestMatchesAndGatewaysBeyondAnHTTPRoute(t *testing.T) {
	ownPort := func(_ *routing.Route, rule *routing.Rule) {
		rule.Port = int32(len(rule.Prefix)*100 + int(rule.Prefix[len(rule.Prefix)-1]))
	}
	testLimits(t, false, []refusal{
		{all(hosts("own.example"), gateways("edge/a", "MESH")), "gateways[1]: Forbidden"},
		{regex("/a"), "rules[0].regex: Forbidden"},
		{all(hosts("own.example"), regex("/a")), "rules[0].regex: Forbidden"},
		{all(ownRoot, regex("/a"), and(prefix("/b"), forward)), "rules[0].regex: Forbidden"},
		{all(ownRoot, regex("/a"), func(_ *routing.Route, r *routing.Rule) { r.Rewrite = "/b" }), "rules[0].rewrite: Forbidden"},
		{match("A", strings.Repeat("v", 4097)), "rules[0].matchHeaders[a]: Too long"},
		{all(prefix("/a"), matching(headers(3)), and(prefix("/a/b"))), "rules[0].matchHeaders: Forbidden"},
		{all(ownRoot, regex("/a.+"), and(prefix("/"), regex("/.+"), matching(headers(2)))), "rules[1].matchHeaders: Forbidden"},
		{eachOf(17, all(forward, ownPort)), "rules[16]: Forbidden: an HTTPRoute holds 16 rules"},
		{eachOf(17, all(forward, func(_ *routing.Route, r *routing.Rule) { r.Rewrite = "/" })), "rules[16]: Forbidden: an HTTPRoute holds 16 rules"},
		{eachOf(256, exact), "rules[128]: Forbidden: an HTTPRoute holds 16 rules and 128 matches"},
		{eachOf(20, all(exact, ownPort)), "rules[16]: Forbidden: an HTTPRoute holds 16 rules"},
	})
}

func TestNeitherBackEndTakesAnExpressionAtTheRootOfASharedHost(t *testing.T) {
	route := refusal{change: all(prefix("/"), catchAll, regex("/a"))}.route()
	_, err := routing.BuildVirtualService("team", route, bothBackEnds())
	wantError(t, err, "rules[0].prefix: Forbidden")
	_, err = routing.BuildHTTPRoute("team", route, bothBackEnds())
	wantError(t, err, "rules[0].regex: Forbidden")
}

func TestARuleIsCheckedAlone(t *testing.T) {
	lacksRewrites := bothBackEnds()
	lacksRewrites.GatewayFeatures, lacksRewrites.IdentityHeaders = map[string]bool{"HTTPRoutePathRewrite": false}, []string{"X-User"}
	percent := routing.Headers{Set: map[string]string{"a": "5%"}}
	for _, test := range []struct {
		rule     routing.Rule
		settings routing.Settings
		want     string
	}{
		{routing.Rule{Prefix: "/a"}, bothBackEnds(), "<nil>"},
		{routing.Rule{Prefix: "/"}, bothBackEnds(), "<nil>"},
		{routing.Rule{Prefix: "/a", Headers: percent}, routing.DefaultSettings(), "<nil>"},
		{routing.Rule{Prefix: "/a", Headers: percent}, bothBackEnds(), "headers.set[a]: Forbidden"},
		{routing.Rule{Prefix: "/a", Regex: "/b"}, routing.DefaultSettings(), "<nil>"},
		{routing.Rule{Prefix: "/a", Regex: "/b"}, bothBackEnds(), "regex: Forbidden"},
		{routing.Rule{Prefix: "/a", Backends: []routing.Backend{pool("a")}}, routing.Settings{UseGatewayAPI: true}, "<nil>"},
		{routing.Rule{Prefix: "/a", Backends: []routing.Backend{pool("a")}}, bothBackEnds(), "backends[0].kind: Forbidden"},
		{routing.Rule{}, bothBackEnds(), "prefix: Invalid"},
		{routing.Rule{Prefix: "/a", Service: "A"}, bothBackEnds(), "service: Invalid"},
		{routing.Rule{Prefix: "/a", Port: -1}, bothBackEnds(), "port: Invalid"},
		{routing.Rule{Prefix: "/a", Rewrite: "/"}, lacksRewrites, "rewrite: Forbidden"},
		{routing.Rule{Prefix: "/a", Headers: routing.Headers{Remove: []string{"x_user"}}}, lacksRewrites, "headers.remove[0]: Forbidden"},
	} {
		wantError(t, test.rule.Check(test.settings), test.want)
	}
}
