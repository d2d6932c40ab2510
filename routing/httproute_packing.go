package routing

import (
	"reflect"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// packRules takes rules of one match each, and lets matches with the same action share a rule, since an
// HTTPRoute holds few. Prefixes keep their own rules while there is room, so that an upgrade rewrites no
// stored route. If the result cannot fit, it is cut short after the first rule too many.
func packRules(rules []gatewayv1.HTTPRouteRule) []gatewayv1.HTTPRouteRule {
	packed := packMatches(rules, isExactMatch)
	if len(packed) <= httpRouteMaxItems {
		return packed
	}
	return packMatches(rules, func(gatewayv1.HTTPRouteMatch) bool { return true })
}

func packMatches(rules []gatewayv1.HTTPRouteRule, mayShare func(gatewayv1.HTTPRouteMatch) bool) []gatewayv1.HTTPRouteRule {
	packed := make([]gatewayv1.HTTPRouteRule, 0, min(len(rules), httpRouteMaxItems+1))
	for _, rule := range rules {
		if i := ruleToJoin(packed, rule, mayShare); i >= 0 {
			packed[i].Matches = append(slices.Clip(packed[i].Matches), rule.Matches[0])
			continue
		}
		packed = append(packed, rule)
		if len(packed) > httpRouteMaxItems {
			break
		}
	}
	return packed
}

// ruleToJoin returns the index of an earlier rule that can take this rule's match, or -1. Gateways break
// a tie by the order of the rules, so a match never moves ahead of one that it may tie with.
func ruleToJoin(earlier []gatewayv1.HTTPRouteRule, rule gatewayv1.HTTPRouteRule, mayShare func(gatewayv1.HTTPRouteMatch) bool) int {
	match := rule.Matches[0]
	// The CRD allows only one match in a rule that replaces a prefix.
	if !mayShare(match) || slices.ContainsFunc(rule.Filters, replacesPrefix) {
		return -1
	}
	for i, other := range slices.Backward(earlier) {
		if mayShare(other.Matches[0]) && len(other.Matches) < httpRouteMaxRuleMatches && haveSameAction(other, rule) {
			return i
		}
		if slices.ContainsFunc(other.Matches, func(rival gatewayv1.HTTPRouteMatch) bool { return mayTie(match, rival) }) {
			break
		}
	}
	return -1
}

func isExactMatch(match gatewayv1.HTTPRouteMatch) bool {
	return *match.Path.Type == gatewayv1.PathMatchExact
}

func replacesPrefix(filter gatewayv1.HTTPRouteFilter) bool {
	return filter.URLRewrite != nil && filter.URLRewrite.Path != nil && filter.URLRewrite.Path.ReplacePrefixMatch != nil
}

func haveSameAction(a, b gatewayv1.HTTPRouteRule) bool {
	a.Matches, b.Matches = nil, nil
	return reflect.DeepEqual(a, b)
}

// mayTie is false only if no request has both matches, or if every gateway ranks them whatever their order.
func mayTie(a, b gatewayv1.HTTPRouteMatch) bool {
	first, second := *a.Path.Value, *b.Path.Value
	switch {
	case isExactMatch(a) != isExactMatch(b):
		return false
	case isExactMatch(a):
		return first == second
	case *a.Path.Type == gatewayv1.PathMatchRegularExpression || *b.Path.Type == gatewayv1.PathMatchRegularExpression:
		return true
	}
	// Nested prefixes tie on Traefik, if the shorter one matches enough headers.
	first, second = withSlash(first), withSlash(second)
	return strings.HasPrefix(first, second) || strings.HasPrefix(second, first)
}
