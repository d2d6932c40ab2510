package trace

import (
	"strings"
	"testing"

	istioapi "istio.io/api/networking/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// serverRoute forwards what none of the given matches takes, and redirects the rest.
func serverRoute(t *testing.T, matches ...string) routes.Route {
	route, rules := routes.Route{OwnerKind: "notebook.kubeflow.org"}, ""
	for _, headers := range matches {
		rules += "{match: [{headers: {" + headers + "}}]}, "
		route.Rules = append(route.Rules, routes.Rule{Redirect: routes.Redirect{Host: "site.example", Path: "/page"}})
	}
	spec := parse[*istioapi.VirtualService](t, "http: ["+rules+"{}]")
	route.Rules = append(route.Rules, routes.Rule{Backends: []routes.Backend{{}}})
	route.Match = func(in match.Request) (match.Rule, bool) { return match.VirtualService(spec, in) }
	return route
}

func TestTheOriginRuleIsEvaluated(t *testing.T) {
	const (
		foreign  = "origin: {regex: 'null|https://other.*'}"
		embedded = "sec-fetch-site: {exact: same-site}, sec-fetch-dest: {regex: '[^d].*'}"
	)
	for matches, want := range map[string]string{
		foreign + ";" + embedded: "",
		foreign:                  "OriginNotChecked",
		embedded:                 "OriginNotChecked",
		"origin: {prefix: 'https://other'};" + embedded: "OriginNotChecked",
		"origin: {regex: '.+'};" + embedded:             "OwnOriginRefused",
		foreign + ";sec-fetch-site: {exact: same-site}": "OwnOriginRefused",
	} {
		r, got := &Report{}, ""
		checkOriginRule(r, candidate{route: serverRoute(t, strings.Split(matches, ";")...)}, match.Request{Path: "/"}, "https://team.example")
		if cause := r.conclude().Cause; cause != nil {
			got = cause.Reason
		}
		if got != want {
			t.Errorf("%s: got %q", matches, got)
		}
	}
}

func TestOnlyARuleForBrowsersLeadsToTheStoppedPage(t *testing.T) {
	for matches, want := range map[string]string{"sec-fetch-mode: {exact: navigate}": "site.example/page", "origin: {regex: '.+'}": "", "": ""} {
		if got := stoppedPage([]routes.Route{serverRoute(t, matches)}, match.Request{Path: "/"}); got != want {
			t.Errorf("%q: got %q", matches, got)
		}
	}
}
