package routing_test

import (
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
		{"AsteriskInRedirect", "prefix", func(r *routing.Rule, _ *routing.Settings) { r.Prefix = "/a*b/" }},
		{"HTTPRouteSchemeRedirect", "prefix", func(_ *routing.Rule, s *routing.Settings) { s.RedirectScheme = "https" }},
		{"HTTPRoutePortRedirect", "prefix", func(_ *routing.Rule, s *routing.Settings) { s.RedirectPort = 8443 }},
		{"HTTPRoutePathRedirect", "prefix", func(r *routing.Rule, _ *routing.Settings) { r.Prefix = "/a/" }},
	} {
		t.Run(test.feature, func(t *testing.T) {
			route := routing.Route{Name: "lab", Hosts: []string{"lab.example"}, Rules: []routing.Rule{{Prefix: "/", Service: "lab", Port: 80}}}
			if test.feature != "HTTPRoutePathRedirect" {
				route = plainRoute()
			}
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

func TestARuleWithoutARedirectNeedsNoFeatureForOne(t *testing.T) {
	settings := bothBackEnds()
	settings.RedirectScheme, settings.RedirectPort = "https", 8443
	settings.GatewayFeatures = map[string]bool{"HTTPRoutePathRedirect": false, "HTTPRouteSchemeRedirect": false, "HTTPRoutePortRedirect": false, "AsteriskInRedirect": false}
	for _, rule := range []routing.Rule{{Prefix: "/a*b", ForwardBarePath: true}, {Prefix: "/a*b", Exact: true}} {
		if err := rule.Check(settings); err != nil {
			t.Errorf("%+v gives %v", rule, err)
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
