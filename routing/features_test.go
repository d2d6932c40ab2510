package routing_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestARouteThatNeedsAFeatureThatTheGatewayLacksIsRefused(t *testing.T) {
	for _, test := range []struct {
		feature, field string
		use            func(*routing.Rule, *routing.Settings)
	}{
		{"HTTPRoutePathRewrite", "rewrite", func(r *routing.Rule, _ *routing.Settings) { r.Rewrite = "/" }},
		{"HTTPRouteHostRewrite", "rewriteHost", func(r *routing.Rule, _ *routing.Settings) { r.RewriteHost = "inner.example" }},
		{"RequestHeaderModifier", "headers", func(r *routing.Rule, _ *routing.Settings) { r.Headers.Remove = []string{"Cookie"} }},
		{"HTTPRouteResponseHeaderModification", "responseHeaders", func(r *routing.Rule, _ *routing.Settings) { r.ResponseHeaders.Remove = []string{"Server"} }},
	} {
		t.Run(test.feature, func(t *testing.T) {
			route := plainRoute()
			settings := routing.DefaultSettings()
			settings.UseGatewayAPI, settings.GatewayFeatures = true, map[string]bool{test.feature: false}
			if err := route.Check(settings); err != nil {
				t.Errorf("a route that does not use it gives %v", err)
			}

			test.use(&route.Rules[0], &settings)
			_, buildErr := routing.BuildHTTPRoute("team", route, settings)
			for _, err := range []error{buildErr, route.Check(settings)} {
				if text := fmt.Sprint(err); !strings.HasPrefix(text, "rules[0]."+test.field+":") || !strings.Contains(text, test.feature) {
					t.Errorf("got %v", err)
				}
			}
			if _, err := routing.BuildVirtualService("team", route, settings); err != nil {
				t.Errorf("as a VirtualService it gives %v", err)
			}
			settings.GatewayFeatures[test.feature] = true
			if err := route.Check(settings); err != nil {
				t.Errorf("with the feature it gives %v", err)
			}
		})
	}
}

func TestTheBarePathIsForwardedByAGatewayThatCannotRedirectIt(t *testing.T) {
	for _, test := range []struct {
		lacks, prefix, scheme string
		port                  int32
		redirected            bool
	}{
		{"HTTPRoutePathRedirect", "/a", "", 0, false},
		{"HTTPRouteSchemeRedirect", "/a", "https", 0, false},
		{"HTTPRouteSchemeRedirect", "/a", "", 8443, true},
		{"HTTPRoutePortRedirect", "/a", "", 8443, false},
		{"HTTPRoutePortRedirect", "/a", "https", 0, true},
		{"AsteriskInRedirect", "/a*b", "", 0, false},
		{"AsteriskInRedirect", "/a", "https", 8443, true},
	} {
		settings, route := bothBackEnds(), refusal{change: prefix(test.prefix)}.route()
		settings.RedirectScheme, settings.RedirectPort = test.scheme, test.port
		same := refusal{change: prefix(test.prefix)}.route()
		same.Rules[0].ForwardBarePath = !test.redirected
		want, wantErr := routing.BuildHTTPRoute("team", same, settings)

		settings.GatewayFeatures = map[string]bool{test.lacks: false}
		got, err := routing.BuildHTTPRoute("team", route, settings)
		if err := errors.Join(wantErr, err, route.Check(settings)); err != nil || asYAML(t, got) != asYAML(t, want) {
			t.Errorf("%+v gives %v:\n%s", test, err, asYAML(t, got))
		}
	}
}

func TestTimeoutsAreLeftOutForAGatewayWithoutThem(t *testing.T) {
	settings := routing.DefaultSettings()
	settings.GatewayFeatures = map[string]bool{"HTTPRouteRequestTimeout": false}
	route, err := routing.BuildHTTPRoute("team", fullRoute(), settings)
	if err != nil {
		t.Fatal(err)
	}
	for i, rule := range route.Spec.Rules {
		if rule.Timeouts != nil {
			t.Errorf("rule %d has the timeouts %+v", i, rule.Timeouts)
		}
	}
}
