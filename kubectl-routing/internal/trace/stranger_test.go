package trace

import (
	"fmt"
	"strings"
	"testing"

	istioapi "istio.io/api/networking/v1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

func TestWhichStrangersGetIn(t *testing.T) {
	// The route strips its prefix, except from one path.
	spec := parse[*istioapi.VirtualService](t, "http: [{match: [{uri: {exact: /lab/metrics}}]}, {match: [{uri: {prefix: /lab/}}], rewrite: {uri: /}}]")
	w := &walk{tracer: &tracer{Options: Options{UserHeader: "user"}}, request: match.Request{Method: "GET", Path: "/lab/tree"}}
	w.chosen = candidate{rule: match.Rule{Index: 1}, route: routes.Route{
		Rules: []routes.Rule{{}, {Examples: []match.Request{{Path: "/lab/"}}}},
		Match: func(in match.Request) (match.Rule, bool) { return match.VirtualService(spec, in) },
	}}
	policies := func(specs ...string) (all []*securityv1.AuthorizationPolicy) {
		for _, text := range specs {
			text = strings.ReplaceAll(text, "USER", `key: "request.headers[User]"`)
			if text != "" {
				all = append(all, parse[*securityv1.AuthorizationPolicy](t, "spec: {"+text+"}"))
			}
		}
		return all
	}
	const (
		owner  = `rules: [{when: [{USER, values: [a@example.com]}]}, {to: [{operation: {paths: [/metrics]}}]}]`
		domain = `rules: [{when: [{USER, values: ["*@example.com"]}]}]`
	)
	for _, test := range []struct{ gateway, sidecar, want string }{
		{"", "", "nobody"},
		{"", domain, "(any)@example.com GET tree"},
		{"", `rules: [{when: [{USER, values: ["admin-*"]}]}]`, "admin-(any) GET tree"},
		{"", `rules: [{when: [{USER, notValues: [b@example.com]}]}]`, "(any) GET tree"},
		{`rules: [{when: [{USER, values: ["admin-*"]}]}]`, domain, "admin-(any)@example.com GET tree"},
		{`action: DENY, rules: [{when: [{USER, notValues: ["*@example.com"]}]}]`, "rules: [{}]", "(any)@example.com GET tree"},
		{`action: DENY, rules: [{when: [{USER, values: ["*.com"]}]}]`, domain, "nobody"},
		{"", `rules: [{to: [{operation: {methods: [POST]}}]}]`, "(any) POST tree"},
		{"", `rules: [{to: [{operation: {notMethods: [GET]}}]}]`, "(any) (any) tree"},
		{"", `rules: [{to: [{operation: {paths: [/healthz]}}]}]`, "(any) GET healthz"},
		{"", `rules: [{to: [{operation: {paths: ["*/api/kernels"]}}]}]`, "(any) GET (any)/api/kernels"},
		{"", `rules: [{to: [{operation: {paths: ["/api/{*}/x"]}}]}]`, "(any) GET api/(any)/x"},
		{"", `rules: [{to: [{operation: {paths: ["/api/*"]}}]}]`, "(any) GET api/(any)"},
		{`action: DENY, rules: [{to: [{operation: {paths: ["/lab/api/*"]}}]}]`, `rules: [{to: [{operation: {paths: ["/api/*"]}}]}]`, "nobody"},
		{`rules: [{to: [{operation: {paths: ["/{*}/api/{**}"]}}]}]`, "rules: [{}]", "(any) GET api/(any)"},
		{"", `rules: [{when: [{key: "request.headers[x-team]", values: [a]}]}]`, "unknown"},
		{"", `rules: [{from: [{source: {ipBlocks: [10.0.0.0/8]}}]}]`, "unknown"},
	} {
		hops := []hop{{place: atGateway, request: authz.Request{}, policies: policies(test.gateway)}, {place: atSidecar, request: authz.Request{}, policies: policies(owner, test.sidecar)}}
		got, found := "nobody", w.strangersAt(hops).try(authz.Request{})
		if found.certain {
			got = fmt.Sprint(found.picked[authz.Header("user")], " ", found.picked[authz.Method], " ", found.picked[authz.Path])
		} else if found.picked != nil {
			got = "unknown"
		}
		if got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
