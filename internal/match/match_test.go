package match_test

import (
	"net/http"
	"net/url"
	"testing"

	istioapi "istio.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
)

// e2e/rig/routemodel covers the rules that our builders write. These are the ones that only others do.

var request = match.Request{Method: http.MethodGet, Host: "a.example", Path: "/app/x", Query: url.Values{"v": {"2"}}, Header: http.Header{"Tier": {"gold"}}}

type result struct {
	index             int
	path              string
	catchAll, assumed bool
}

func summary(rule match.Rule, found bool) result {
	if !found {
		return result{index: -1}
	}
	return result{rule.Index, rule.Path, rule.CatchAll, rule.Assumed != ""}
}

func TestVirtualService(t *testing.T) {
	for rules, want := range map[string]result{
		`[{rewrite: {uri: /new/}}]`: {path: "/new/app/x", catchAll: true},
		`[{match: [{uri: {exact: /no}}, {uri: {prefix: /APP}, ignoreUriCase: true}], rewrite: {uri: /b}}]`:              {path: "/b/x"},
		`[{match: [{method: {exact: POST}}]}, {match: [{queryParams: {v: {regex: "\\d"}}}]}]`:                           {index: 1, path: "/app/x"},
		`[{match: [{withoutHeaders: {tier: {prefix: go}}}, {headers: {absent: {}}}]}]`:                                  {index: -1},
		`[{match: [{uri: {regex: "("}}, {uri: {regex: /app}}]}]`:                                                        {index: -1},
		`[{match: [{uri: {regex: "/app/.*"}}], rewrite: {uriRegexRewrite: {match: "^/app/(.*)", rewrite: "/$1/\\1"}}}]`: {path: "/$1/x"},
		`[{match: [{uri: {prefix: /app}, headers: {"@request.auth.claims.groups": {exact: a}}}]}]`:                      {path: "/app/x", assumed: true},
	} {
		service := &istioapi.VirtualService{}
		if err := yaml.Unmarshal([]byte("http: "+rules), service); err != nil {
			t.Fatal(err)
		}
		if got := summary(match.VirtualService(service, request)); got != want {
			t.Errorf("%s gives %+v, not %+v", rules, got, want)
		}
	}
}

func TestHTTPRoute(t *testing.T) {
	for rules, want := range map[string]result{
		`[{}]`: {path: "/app/x", catchAll: true},
		`[{matches: [{path: {value: /ap}}, {method: POST}, {queryParams: [{name: v, value: "3"}]}]}]`: {index: -1},
		`[{matches: [{headers: [{name: tier, value: gold}]}]}, {matches: [{method: GET}]}]`:           {index: 1, path: "/app/x"},
		`[{}, {matches: [{headers: [{name: tier, type: RegularExpression, value: "g.*"}]}]}]`:         {index: 1, path: "/app/x"},
		`[{matches: [{path: {type: RegularExpression, value: app}}]}]`:                                {path: "/app/x", assumed: true},
		`[{matches: [{path: {value: /app}}]}, {matches: [{path: {type: Exact, value: /app/x}}]}, {}]`: {index: 1, path: "/app/x"},
	} {
		route := &gatewayv1.HTTPRouteSpec{}
		if err := yaml.UnmarshalStrict([]byte("rules: "+rules), route); err != nil {
			t.Fatal(err)
		}
		if got := summary(match.HTTPRoute(route, request)); got != want {
			t.Errorf("%s gives %+v, not %+v", rules, got, want)
		}
	}
}

func TestTheNarrowestHostWins(t *testing.T) {
	for host, want := range map[string]string{"a.example": "a.example", "b.example": "*.example", "example": "*", "": "*"} {
		if got, _ := match.Host([]string{"*", "*.example", "a.example"}, host); got != want {
			t.Errorf("%q is covered by %q, not %q", host, got, want)
		}
	}
}
