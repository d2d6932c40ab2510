package routing

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
)

// BuildHTTPRoute returns the route of an owner in the given namespace as an HTTPRoute, or an error that
// names each field at fault. Every default that the API server would fill in is spelled out.
//
// A back end in another namespace than the HTTPRoute's also needs a ReferenceGrant there.
func BuildHTTPRoute(namespace string, route Route, settings Settings) (*gatewayv1.HTTPRoute, error) {
	if err := route.Validate(settings); err != nil {
		return nil, err
	}
	httpRoute := &gatewayv1.HTTPRoute{ObjectMeta: route.objectMeta(namespace, settings.HTTPRouteNamespace)}
	// Without any namespace, the HTTPRoute leads to the Services of whichever one it is created in.
	errs := append(route.validateNamespaceAndName(namespace, httpRoute.ObjectMeta, httpRoute.Namespace != ""), route.unsupportedByHTTPRoute(settings)...)
	if settings.GatewayName == "" && len(route.Gateways) == 0 {
		errs = append(errs, unsetSetting("gatewayName"))
	}
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	for _, gateway := range route.ownGateways() {
		namespace, name, _ := strings.Cut(gateway, "/")
		httpRoute.Spec.ParentRefs = append(httpRoute.Spec.ParentRefs, gatewayParent(namespace, name, ""))
	}
	if len(route.Gateways) == 0 {
		httpRoute.Spec.ParentRefs = []gatewayv1.ParentReference{gatewayParent(settings.GatewayNamespace, settings.GatewayName, settings.GatewaySection)}
	}
	for _, host := range route.hosts(settings) {
		if host != anyHost {
			httpRoute.Spec.Hostnames = append(httpRoute.Spec.Hostnames, gatewayv1.Hostname(host))
		}
	}
	httpRoute.Spec.Rules = gatewayRules(route.canonicalRules(namespace, settings), httpRoute.Namespace, settings)
	return httpRoute, nil
}

func gatewayParent(namespace, name, section string) gatewayv1.ParentReference {
	return gatewayv1.ParentReference{
		Group:       new(gatewayv1.Group(gatewayv1.GroupName)),
		Kind:        new(gatewayv1.Kind("Gateway")),
		Namespace:   unlessZero(gatewayv1.Namespace(namespace)),
		Name:        gatewayv1.ObjectName(name),
		SectionName: unlessZero(gatewayv1.SectionName(section)),
	}
}

// gatewayRules takes canonical rules, and the HTTPRoute's own namespace.
func gatewayRules(rules []Rule, namespace string, settings Settings) (built []gatewayv1.HTTPRouteRule) {
	amongRegexes := slices.ContainsFunc(rules, Rule.hasRegex)
	for i, rule := range rules {
		if rule.redirects() {
			built = append(built, gatewayRedirect(rule, settings))
		}
		if i == 0 || !canShareRule(rules[i-1], rule) {
			built = append(built, gatewayForward(rule, namespace, settings))
		}
		last := &built[len(built)-1]
		how, path := gatewayPath(rule, amongRegexes)
		last.Matches = append(last.Matches, gatewayMatch(rule, how, path))
	}
	return built
}

func gatewayPath(rule Rule, amongRegexes bool) (gatewayv1.PathMatchType, string) {
	switch {
	case rule.Exact:
		return gatewayv1.PathMatchExact, rule.Prefix
	case rule.hasRegex():
		return gatewayv1.PathMatchRegularExpression, rule.wholePathRegex()
	case amongRegexes && rule.Prefix == "/":
		// As a prefix, "/" would win over the expressions on Istio. Among those, the shortest comes last.
		return gatewayv1.PathMatchRegularExpression, "^/.*$"
	}
	return gatewayv1.PathMatchPathPrefix, withoutSlash(rule.Prefix)
}

// canShareRule is true of exact paths whose requests are treated alike. An HTTPRoute holds few rules.
func canShareRule(a, b Rule) bool {
	a.Prefix, a.MatchHeaders = b.Prefix, b.MatchHeaders
	return a.Exact && reflect.DeepEqual(a, b)
}

func gatewayForward(rule Rule, namespace string, settings Settings) (forward gatewayv1.HTTPRouteRule) {
	for _, backend := range rule.Backends {
		ref := gatewayv1.BackendRef{Weight: new(int32(1)), BackendObjectReference: gatewayv1.BackendObjectReference{
			Group: new(gatewayv1.Group(backend.Group)),
			Kind:  new(gatewayv1.Kind(backend.Kind)),
			Name:  gatewayv1.ObjectName(backend.Name),
			Port:  unlessZero(backend.Port),
		}}
		if backend.Namespace != namespace {
			ref.Namespace = new(gatewayv1.Namespace(backend.Namespace))
		}
		if len(rule.Backends) > 1 {
			ref.Weight = &backend.Weight
		}
		forward.BackendRefs = append(forward.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: ref})
	}
	if !feature.Lacks(settings.GatewayFeatures, feature.RequestTimeout) {
		// "No limit" is spelled out, because each gateway picks its own default.
		forward.Timeouts = &gatewayv1.HTTPRouteTimeouts{Request: new(gatewayDuration(rule.Timeout))}
	}
	if rule.Rewrite != "" || rule.RewriteHost != "" {
		forward.Filters = append(forward.Filters, gatewayv1.HTTPRouteFilter{
			Type:       gatewayv1.HTTPRouteFilterURLRewrite,
			URLRewrite: &gatewayv1.HTTPURLRewriteFilter{Hostname: unlessZero(gatewayv1.PreciseHostname(rule.RewriteHost)), Path: gatewayRewrite(rule)},
		})
	}
	if !rule.Headers.empty() {
		forward.Filters = append(forward.Filters, gatewayv1.HTTPRouteFilter{
			Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier,
			RequestHeaderModifier: &gatewayv1.HTTPHeaderFilter{
				Set:    gatewayHeaders(rule.Headers.Set),
				Add:    gatewayHeaders(rule.Headers.Add),
				Remove: rule.Headers.Remove,
			},
		})
	}
	return forward
}

func gatewayRewrite(rule Rule) *gatewayv1.HTTPPathModifier {
	switch {
	case rule.Rewrite == "":
		return nil
	case rule.Exact:
		return &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: &rule.Rewrite}
	}
	return &gatewayv1.HTTPPathModifier{Type: gatewayv1.PrefixMatchHTTPPathModifier, ReplacePrefixMatch: new(withoutSlash(rule.Rewrite))}
}

func gatewayRedirect(rule Rule, settings Settings) gatewayv1.HTTPRouteRule {
	return gatewayv1.HTTPRouteRule{
		Matches: []gatewayv1.HTTPRouteMatch{gatewayMatch(rule, gatewayv1.PathMatchExact, withoutSlash(rule.Prefix))},
		Filters: []gatewayv1.HTTPRouteFilter{{
			Type: gatewayv1.HTTPRouteFilterRequestRedirect,
			RequestRedirect: &gatewayv1.HTTPRequestRedirectFilter{
				Scheme:     unlessZero(settings.RedirectScheme),
				Port:       unlessZero(settings.RedirectPort),
				Path:       &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: &rule.Prefix},
				StatusCode: new(http.StatusFound),
			},
		}},
	}
}

func gatewayMatch(rule Rule, how gatewayv1.PathMatchType, path string) gatewayv1.HTTPRouteMatch {
	match := gatewayv1.HTTPRouteMatch{Path: &gatewayv1.HTTPPathMatch{Type: &how, Value: &path}}
	for _, header := range gatewayHeaders(rule.MatchHeaders) {
		match.Headers = append(match.Headers, gatewayv1.HTTPHeaderMatch{Type: new(gatewayv1.HeaderMatchExact), Name: header.Name, Value: header.Value})
	}
	return match
}

func gatewayHeaders(values map[string]string) []gatewayv1.HTTPHeader {
	var headers []gatewayv1.HTTPHeader
	for _, name := range sortedKeys(values) {
		headers = append(headers, gatewayv1.HTTPHeader{Name: gatewayv1.HTTPHeaderName(name), Value: values[name]})
	}
	return headers
}

// gatewayDuration writes whole units only: the Gateway API takes "1s500ms" but not "1.5s".
func gatewayDuration(rest time.Duration) gatewayv1.Duration {
	if rest == 0 {
		return "0s"
	}
	var text strings.Builder
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}} {
		if rest >= unit.size {
			fmt.Fprintf(&text, "%d%s", rest/unit.size, unit.name)
			rest %= unit.size
		}
	}
	return gatewayv1.Duration(text.String())
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
