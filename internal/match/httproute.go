package match

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// HTTPRoute prefers an exact path, then the longest prefix of whole segments, then a method, most
// headers and most query parameters, and then the first rule. The caller checks hosts and parents.
func HTTPRoute(route *gatewayv1.HTTPRouteSpec, in Request) (best Rule, found bool) {
	for i, rule := range route.Rules {
		matches := rule.Matches
		if len(matches) == 0 {
			matches = []gatewayv1.HTTPRouteMatch{{}}
		}
		for _, match := range matches {
			path := ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{})
			value := ptr.Deref(path.Value, "/")
			kind, matched := gatewayPathMatches(ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix), value, in.Path)
			rank := []int{kind, len(value), min(1, len(ptr.Deref(match.Method, ""))), len(match.Headers), len(match.QueryParams)}
			if !matched || !gatewayConditionsHold(match, in) || slices.Compare(rank, best.Rank) <= 0 {
				continue
			}
			best, found = Rule{Index: i, Rank: rank, CatchAll: slices.Equal(rank, []int{byPrefix, 1, 0, 0, 0}), Host: in.Host, Path: in.Path}, true
			if kind == byExpression && !Whole(value, in.Path) {
				best.Assumed = "whether the gateway lets an expression match part of a path"
			}
			for _, filter := range rule.Filters {
				if rewrite := filter.URLRewrite; rewrite != nil {
					best.Host, best.Path = cmp.Or(string(ptr.Deref(rewrite.Hostname, "")), in.Host), modifiedPath(rewrite.Path, value, in.Path)
				}
			}
		}
	}
	return best, found
}

func gatewayPathMatches(how gatewayv1.PathMatchType, value, path string) (kind int, matched bool) {
	switch how {
	case gatewayv1.PathMatchExact:
		return byExactPath, path == value
	case gatewayv1.PathMatchRegularExpression:
		return byExpression, compile(value).MatchString(path) // some gateways search
	default:
		return byPrefix, strings.HasPrefix(path+"/", strings.TrimSuffix(value, "/")+"/")
	}
}

func gatewayConditionsHold(match gatewayv1.HTTPRouteMatch, in Request) bool {
	holds := func(isExpression bool, want string, values []string) bool {
		return len(values) > 0 && (!isExpression && values[0] == want || isExpression && Whole(want, values[0]))
	}
	for _, header := range match.Headers {
		if !holds(ptr.Deref(header.Type, "") == gatewayv1.HeaderMatchRegularExpression, header.Value, in.Header.Values(string(header.Name))) {
			return false
		}
	}
	for _, parameter := range match.QueryParams {
		if !holds(ptr.Deref(parameter.Type, "") == gatewayv1.QueryParamMatchRegularExpression, parameter.Value, in.Query[string(parameter.Name)]) {
			return false
		}
	}
	return match.Method == nil || string(*match.Method) == in.Method
}

func modifiedPath(how *gatewayv1.HTTPPathModifier, prefix, path string) string {
	switch {
	case how == nil:
		return path
	case how.Type == gatewayv1.FullPathHTTPPathModifier:
		return ptr.Deref(how.ReplaceFullPath, "/")
	}
	rest := strings.TrimPrefix(path, strings.TrimSuffix(prefix, "/"))
	return cmp.Or(strings.TrimSuffix(ptr.Deref(how.ReplacePrefixMatch, ""), "/")+rest, "/")
}
