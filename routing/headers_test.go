package routing_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func matchPrefix(name, value string) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.MatchHeaderPrefixes = map[string]string{name: value} }
}

func respond(headers routing.Headers) change {
	return func(_ *routing.Route, rule *routing.Rule) { rule.ResponseHeaders = headers }
}

func valuesOf(headers []gatewayv1.HTTPHeader) map[string]string {
	values := map[string]string{}
	for _, header := range headers {
		values[string(header.Name)] = header.Value
	}
	return values
}

func TestTheVisitorsAuthorizationIsRemovedAndTheRulesOwnIsSent(t *testing.T) {
	type values = map[string]string
	settings := bothBackEnds()
	settings.RemoveAuthorization = true
	removed := routing.Headers{Remove: []string{"authorization"}}
	for name, test := range map[string]struct{ given, want routing.Headers }{
		"no headers":      {routing.Headers{}, removed},
		"removed already": {routing.Headers{Remove: []string{" AUTHORIZATION"}}, removed},
		"set to nothing":  {routing.Headers{Set: values{"Authorization": " "}}, removed},
		"other headers": {
			routing.Headers{Set: values{"A": "1"}, Add: values{"B": "2"}, Remove: []string{"Z", "Accept"}},
			routing.Headers{Set: values{"a": "1"}, Add: values{"b": "2"}, Remove: []string{"accept", "authorization", "z"}},
		},
		"set":   {routing.Headers{Set: values{"Authorization": "own"}}, routing.Headers{Set: values{"authorization": "own"}}},
		"added": {routing.Headers{Add: values{"Authorization": "own"}}, routing.Headers{Set: values{"authorization": "own"}}},
		"all three": {
			routing.Headers{Set: values{"Authorization": "a"}, Add: values{"authorization": "b"}, Remove: []string{"Authorization"}},
			routing.Headers{Set: values{"authorization": "a,b"}},
		},
	} {
		route, before := plainRoute(), fmt.Sprint(test.given)
		route.Rules[0].Headers, route.Rules[0].ForwardBarePath = test.given, true
		service, serviceErr := routing.BuildVirtualService("team", route, settings)
		httpRoute, routeErr := routing.BuildHTTPRoute("team", route, settings)
		if serviceErr != nil || routeErr != nil {
			t.Fatal(name, serviceErr, routeErr)
		}
		filter := httpRoute.Spec.Rules[0].Filters[0].RequestHeaderModifier
		built := []routing.Headers{{Set: valuesOf(filter.Set), Add: valuesOf(filter.Add), Remove: filter.Remove}}
		for _, rule := range service.Spec.Http { // the prefix and the bare path
			request := rule.GetHeaders().GetRequest()
			built = append(built, routing.Headers{Set: request.GetSet(), Add: request.GetAdd(), Remove: request.GetRemove()})
		}
		if diff := cmp.Diff([]routing.Headers{test.want, test.want, test.want}, built, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if fmt.Sprint(test.given) != before {
			t.Errorf("%s: a builder changed its input to %v", name, test.given)
		}
	}
}

func TestRemovingAuthorizationCountsTowardsAnHTTPRoutesLimits(t *testing.T) {
	settings, route := bothBackEnds(), plainRoute()
	route.Rules[0].Headers.Remove = numbered(16, strings.ToLower)
	wantError(t, route.Check(settings), "<nil>")
	settings.RemoveAuthorization = true
	wantError(t, route.Check(settings), "rules[0].headers.remove: Forbidden")
	settings.GatewayFeatures = map[string]bool{"RequestHeaderModifier": false}
	wantError(t, plainRoute().Check(settings), "rules[0].headers (ROUTE_REMOVE_AUTHORIZATION): Forbidden")
}

func TestAHeadersPrefixIsText(t *testing.T) {
	route := refusal{change: all(forward, matchPrefix(" Content-Type", "application/grpc+ "))}.route()
	if got := virtualServices.mustBuild(t, route).Spec.Http[0].Match[0].Headers["content-type"].GetPrefix(); got != "application/grpc+" {
		t.Errorf("the VirtualService matches the prefix %q", got)
	}
	expression := regexp.MustCompile(httpRoutes.mustBuild(t, route).Spec.Rules[0].Matches[0].Headers[0].Value)
	for value, want := range map[string]bool{"application/grpc+": true, "application/grpc+json": true, "application/grpcc": false, "x-application/grpc+": false} {
		// Some gateways search, and others match the whole value.
		if found := expression.FindString(value); (found != "") != want || want && found != value {
			t.Errorf("%s finds %q in %q", expression, found, value)
		}
	}
}

func TestABadHeaderPrefixOrResponseHeaderIsRefusedByItsField(t *testing.T) {
	for _, test := range []refusal{
		{matchPrefix("a", " "), "rules[0].matchHeaderPrefixes[a]: Required"},
		{matchPrefix("Host", "a"), "rules[0].matchHeaderPrefixes[Host]: Forbidden"},
		{matchPrefix("a b", "a"), "rules[0].matchHeaderPrefixes[a b]: Invalid"},
		{all(match("A", "1"), matchPrefix("a", "1")), "rules[0].matchHeaderPrefixes[a]: Forbidden"},
		{all(matching(headers(16)), matchPrefix("a", "1")), "rules[0].matchHeaders: Too many"},
		{all(matchPrefix("a", "1"), and(matchPrefix("A", "1"))), "rules[1].prefix: Duplicate"},
		{all(matchPrefix("a", "1"), and(matchPrefix("a", "2")), and(match("a", "1"))), "<nil>"},
		{respond(routing.Headers{Remove: []string{"Content-Length"}}), "rules[0].responseHeaders.remove[0]: Forbidden"},
		{respond(routing.Headers{Set: map[string]string{"a": "b\r\nc: d"}}), "rules[0].responseHeaders.set[a]: Invalid"},
	} {
		wantError(t, test.route().Validate(routing.DefaultSettings()), test.want)
	}
	testLimits(t, true, []refusal{
		{matchPrefix("Method", "G"), "rules[0].matchHeaderPrefixes[Method]: Forbidden"},
		{all(prefix("/"), catchAll, matchPrefix("a", "b")), "rules[0].prefix: Forbidden"},
	})
	testLimits(t, false, []refusal{
		{matchPrefix("a", strings.Repeat(".", 2047)), "rules[0].matchHeaderPrefixes[a]: Forbidden"},
		{all(prefix("/a"), matching(headers(2)), matchPrefix("a", "b"), and(prefix("/a/b"))), "rules[0].matchHeaders: Forbidden"},
		{respond(routing.Headers{Set: map[string]string{"a": "5%"}}), "rules[0].responseHeaders.set[a]: Forbidden"},
	})
}
