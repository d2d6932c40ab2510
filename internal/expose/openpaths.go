package expose

import (
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Kubeflow's profiles admit anyone to these paths, and a sidecar sees a path after its prefix is stripped.
var pathsOpenToAnyone = []string{"healthz", "metrics", "wait-for-drain"}

// In an HTTPRoute, a prefix takes one rule, its redirect another, and its exact paths share a third.
const httpRouteMaxRules = 16

// ClosePathsOpenToAnyone takes a route of plain prefixes. Wherever stripping one would give a path that is
// open to anyone, it adds a rule that forwards the whole path. If an HTTPRoute would then have too many
// rules, the last prefixes forward their bare path instead of redirecting it.
func ClosePathsOpenToAnyone(route routing.Route, settings routing.Settings) routing.Route {
	prefixes := len(route.Rules)
	route.Rules = slices.Clone(route.Rules)
	var stripping []int
	for i, rule := range route.Rules {
		if rule.Rewrite != "/" {
			continue
		}
		stripping = append(stripping, i)
		for _, path := range pathsOpenToAnyone {
			whole := rule
			whole.Prefix = strings.TrimSuffix(rule.Prefix, "/") + "/" + path
			whole.Exact, whole.Rewrite = true, ""
			route.Rules = append(route.Rules, whole)
		}
	}
	excess := 2*prefixes + len(stripping) - httpRouteMaxRules
	if settings.UseGatewayAPI && excess > 0 {
		for _, i := range stripping[max(0, len(stripping)-excess):] {
			route.Rules[i].ForwardBarePath = true
		}
	}
	return route
}
