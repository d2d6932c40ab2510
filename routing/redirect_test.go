package routing_test

import (
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func redirect(host, path string) change {
	return func(_ *routing.Route, rule *routing.Rule) {
		rule.Service, rule.Port, rule.RedirectHost, rule.RedirectPath = "", 0, host, path
	}
}

func matchRegex(name, expression string) change {
	return func(_ *routing.Route, rule *routing.Rule) {
		rule.MatchHeaderRegexes = map[string]string{name: expression}
	}
}

func TestABadRedirectOrHeaderExpressionIsRefusedByItsField(t *testing.T) {
	moved := redirect("new.example", "")
	for _, test := range []refusal{
		{redirect("new.example:80", ""), "rules[0].redirectHost: Invalid"},
		{redirect("*.example", ""), "rules[0].redirectHost: Invalid"},
		{redirect("https://new.example", ""), "rules[0].redirectHost: Invalid"},
		{redirect("192.0.2.1", ""), "rules[0].redirectHost: Invalid"},
		{redirect(" ", ""), "rules[0].redirectHost: Invalid"},
		{redirect("", "page"), "rules[0].redirectPath: Invalid"},
		{redirect("", "//other.example"), "rules[0].redirectPath: Invalid"},
		{redirect("", "/page?a=b"), "rules[0].redirectPath: Invalid"},
		{func(_ *routing.Route, r *routing.Rule) { r.RedirectPath = "/page" }, "rules[0].service: Forbidden"},
		{all(moved, backends(weighted("a"))), "rules[0].backends: Forbidden"},
		{all(moved, rewriteHost("a.example")), "rules[0].rewriteHost: Forbidden"},
		{all(moved, func(_ *routing.Route, r *routing.Rule) { r.Rewrite = "/" }), "rules[0].rewrite: Forbidden"},
		{all(moved, func(_ *routing.Route, r *routing.Rule) { r.ResponseHeaders.Remove = []string{"a"} }), "rules[0].responseHeaders: Forbidden"},
		{all(moved, prefix("/")), "rules[0].prefix: Forbidden"},

		{matchRegex("a", "("), "rules[0].matchHeaderRegexes[a]: Invalid"},
		{matchRegex("a", "a)|(b"), "rules[0].matchHeaderRegexes[a]: Invalid"},
		{matchRegex("a", `\Qa`), "rules[0].matchHeaderRegexes[a]: Invalid"},
		{matchRegex("a", "a`"), "rules[0].matchHeaderRegexes[a]: Invalid"},
		{matchRegex("a", " "), "rules[0].matchHeaderRegexes[a]: Required"},
		{matchRegex("a", strings.Repeat("a", 4091)), "rules[0].matchHeaderRegexes[a]: Too long"},
		{all(match("A", "b"), matchRegex("a", "c")), "rules[0].matchHeaderRegexes[a]: Forbidden"},
		{all(matchRegex("a", "b"), and(matchRegex("A", " b"))), "rules[1].prefix: Duplicate"},
	} {
		wantError(t, test.route().Validate(bothBackEnds()), test.want)
	}
}

func TestARedirectHasNoBackEndAndNeedsItsGatewaysFeatures(t *testing.T) {
	route := refusal{change: all(forward, matchRegex("a", "b"), redirect("new.example", "/a*"))}.route()
	if backends := route.Backends(); len(backends) > 0 {
		t.Errorf("it leads to %v", backends)
	}
	for lacking, want := range map[string]string{
		"HTTPRoutePathRedirect": "rules[0].redirectPath", "HTTPRouteSchemeRedirect": "rules[0].redirectPath",
		"HTTPRoutePortRedirect": "rules[0].redirectPath", "AsteriskInRedirect": "rules[0].redirectPath",
		"HeaderRegex": "rules[0].matchHeaderRegexes", "RequestHeaderModifier": "<nil>",
	} {
		settings := bothBackEnds()
		settings.RedirectScheme, settings.RedirectPort, settings.RemoveAuthorization = "https", 8443, true
		settings.GatewayFeatures = map[string]bool{lacking: false}
		wantError(t, route.Check(settings), want)
	}
}
