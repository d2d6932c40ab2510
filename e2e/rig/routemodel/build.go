package routemodel

import (
	"slices"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Build returns the object of each back end that can express the route, and nil for another. It ends
// the test if a builder's verdict is not the documented one.
func (s Scenario) Build(t testing.TB) (*istiov1.VirtualService, *gatewayv1.HTTPRoute) {
	t.Helper()
	if err := s.Route.Validate(s.Settings); err != nil {
		t.Fatalf("%+v: %v", s.Route, err)
	}
	service, err := routing.BuildVirtualService(s.Owner, s.Route, s.Settings)
	if (err != nil) != slices.ContainsFunc(s.Route.Rules, s.isBeyondVirtualService) {
		t.Fatalf("%+v as a VirtualService: %v", s.Route, err)
	}
	route, err := routing.BuildHTTPRoute(s.Owner, s.Route, s.Settings)
	if (err != nil) != (slices.Contains(s.Gateways(), Mesh) || slices.ContainsFunc(s.Route.Rules, s.isBeyondHTTPRoute)) {
		t.Fatalf("%+v as an HTTPRoute: %v", s.Route, err)
	}
	return service, route
}

func isRoot(rule routing.Rule) bool { return rule.Prefix == "/" && !rule.Exact }

func headerCount(rule routing.Rule) int {
	return len(rule.MatchHeaders) + len(rule.MatchHeaderPrefixes) + len(rule.MatchHeaderRegexes)
}

func hasOtherKind(rule routing.Rule) bool {
	return slices.ContainsFunc(rule.Backends, func(backend routing.Backend) bool { return backend.Kind != "" })
}

func (s Scenario) isBeyondVirtualService(rule routing.Rule) bool {
	return hasOtherKind(rule) || s.Route.CatchAll && isRoot(rule) && headerCount(rule) > 0
}

func (s Scenario) isBeyondHTTPRoute(rule routing.Rule) bool {
	for _, values := range []map[string]string{rule.Headers.Set, rule.Headers.Add, rule.ResponseHeaders.Set, rule.ResponseHeaders.Add} {
		for _, value := range values {
			if value == "" || strings.Contains(value, "%") {
				return true
			}
		}
	}
	hasPrefixes := slices.ContainsFunc(s.Route.Rules, func(other routing.Rule) bool { return !other.Exact && !isRoot(other) })
	return rule.Regex != "" && hasPrefixes || isRoot(rule) && rule.Rewrite != "" && rule.Rewrite != "/"
}
