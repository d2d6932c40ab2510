// Package siblings checks a route against the earlier routes of the same owner, for a publisher and its fake.
package siblings

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// CheckName refuses a name that an earlier route has.
func CheckName(route routing.Route, earlier []routing.Route) error {
	if slices.ContainsFunc(earlier, func(other routing.Route) bool { return other.Name == route.Name }) {
		return field.Duplicate(field.NewPath("name"), route.Name)
	}
	return nil
}

// CheckIstioOrder refuses a rule that competes with one of an earlier route. On a gateway's host, Istio tries
// the oldest VirtualService first, and moves only a plain "/" to the end. In the mesh it takes just one.
func CheckIstioOrder(route routing.Route, earlier []routing.Route, settings routing.Settings) error {
	for _, other := range earlier {
		gateways := gatewaysInCommon(route, other, settings)
		for i, a := range route.Rules {
			competes := slices.ContainsFunc(other.Rules, func(b routing.Rule) bool { return takesFrom(a, b) || takesFrom(b, a) })
			if gateways.Has("mesh") || gateways.Len() > 0 && competes {
				return field.Forbidden(field.NewPath("rules").Index(i).Child("prefix"),
					"Istio would not rank it against route "+other.Name+" on the same host, so put both in one route")
			}
		}
	}
	return nil
}

// gatewaysInCommon is empty if the routes share no host, or if one is invalid.
func gatewaysInCommon(a, b routing.Route, settings routing.Settings) sets.Set[string] {
	first, firstErr := routing.BuildVirtualService("any", a, settings)
	second, secondErr := routing.BuildVirtualService("any", b, settings)
	if firstErr != nil || secondErr != nil || !sets.New(first.Spec.GetHosts()...).HasAny(second.Spec.GetHosts()...) {
		return nil
	}
	return sets.New(first.Spec.GetGateways()...).Intersection(sets.New(second.Spec.GetGateways()...))
}

func takesFrom(outer, inner routing.Rule) bool {
	within, below := strings.TrimSuffix(outer.Prefix, "/")+"/", strings.TrimSuffix(inner.Prefix, "/")+"/"
	return isLast(outer) == isLast(inner) && (within == below || !outer.Exact && strings.HasPrefix(below, within))
}

func isLast(rule routing.Rule) bool {
	return rule.Prefix == "/" && !rule.Exact && rule.Regex == "" && len(rule.MatchHeaders)+len(rule.MatchHeaderPrefixes)+len(rule.MatchHeaderRegexes) == 0
}
