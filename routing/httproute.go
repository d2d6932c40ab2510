package routing

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
)

// BuildHTTPRoute returns the route of an owner in the given namespace as an HTTPRoute, or an error that
// names each field at fault. Every default that the API server would fill in is spelled out.
//
// A back end in another namespace than the HTTPRoute's also needs a ReferenceGrant there. If
// [Settings.GatewayFeatures] rules out timeouts or the redirect of a bare path, it leaves those out.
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
		Group:       ptr.To(gatewayv1.Group(gatewayv1.GroupName)),
		Kind:        ptr.To(gatewayv1.Kind("Gateway")),
		Namespace:   unlessZero(gatewayv1.Namespace(namespace)),
		Name:        gatewayv1.ObjectName(name),
		SectionName: unlessZero(gatewayv1.SectionName(section)),
	}
}

// gatewayRules takes canonical rules, and the HTTPRoute's own namespace.
func gatewayRules(rules []Rule, namespace string, settings Settings) []gatewayv1.HTTPRouteRule {
	amongRegexes := slices.ContainsFunc(rules, Rule.hasRegex)
	built := make([]gatewayv1.HTTPRouteRule, 0, 2*len(rules))
	for _, rule := range rules {
		// Without the redirect, the prefix takes its bare path too.
		if rule.needsSlashRedirect(rules) && gatewayCanRedirect(rule, settings) {
			built = append(built, gatewayRule(rule.slashRedirect(), amongRegexes, namespace, settings))
		}
		built = append(built, gatewayRule(rule, amongRegexes, namespace, settings))
	}
	return packRules(built)
}

func gatewayRule(rule Rule, amongRegexes bool, namespace string, settings Settings) (built gatewayv1.HTTPRouteRule) {
	if rule.isRedirect() {
		built = gatewayRedirect(rule, settings)
	} else {
		built = gatewayForward(rule, namespace, settings)
	}
	how, path := gatewayPath(rule, amongRegexes)
	built.Matches = []gatewayv1.HTTPRouteMatch{gatewayMatch(rule, how, path)}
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

func gatewayForward(rule Rule, namespace string, settings Settings) (forward gatewayv1.HTTPRouteRule) {
	for _, backend := range rule.Backends {
		ref := gatewayv1.BackendRef{Weight: ptr.To(int32(1)), BackendObjectReference: gatewayv1.BackendObjectReference{
			Group: ptr.To(gatewayv1.Group(backend.Group)),
			Kind:  ptr.To(gatewayv1.Kind(backend.Kind)),
			Name:  gatewayv1.ObjectName(backend.Name),
			Port:  unlessZero(backend.Port),
		}}
		if backend.Namespace != namespace {
			ref.Namespace = ptr.To(gatewayv1.Namespace(backend.Namespace))
		}
		if len(rule.Backends) > 1 {
			ref.Weight = ptr.To(backend.Weight)
		}
		forward.BackendRefs = append(forward.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: ref})
	}
	if !feature.Lacks(settings.GatewayFeatures, feature.RequestTimeout) {
		// "No limit" is spelled out, because each gateway picks its own default.
		forward.Timeouts = &gatewayv1.HTTPRouteTimeouts{Request: ptr.To(gatewayDuration(rule.Timeout))}
	}
	if rule.Rewrite != "" || rule.RewriteHost != "" {
		forward.Filters = append(forward.Filters, gatewayv1.HTTPRouteFilter{
			Type:       gatewayv1.HTTPRouteFilterURLRewrite,
			URLRewrite: &gatewayv1.HTTPURLRewriteFilter{Hostname: unlessZero(gatewayv1.PreciseHostname(rule.RewriteHost)), Path: gatewayRewrite(rule)},
		})
	}
	if !rule.Headers.empty() {
		forward.Filters = append(forward.Filters, gatewayv1.HTTPRouteFilter{
			Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier, RequestHeaderModifier: gatewayHeaderFilter(rule.Headers),
		})
	}
	if !rule.ResponseHeaders.empty() {
		forward.Filters = append(forward.Filters, gatewayv1.HTTPRouteFilter{
			Type: gatewayv1.HTTPRouteFilterResponseHeaderModifier, ResponseHeaderModifier: gatewayHeaderFilter(rule.ResponseHeaders),
		})
	}
	return forward
}

func gatewayHeaderFilter(headers Headers) *gatewayv1.HTTPHeaderFilter {
	filter := &gatewayv1.HTTPHeaderFilter{Set: gatewayHeaders(headers.Set), Add: gatewayHeaders(headers.Add)}
	// An empty list is read back as nil, and only equal objects take the shortcut in CopyHTTPRouteFields.
	filter.Remove = append(filter.Remove, headers.Remove...)
	return filter
}

func gatewayRewrite(rule Rule) *gatewayv1.HTTPPathModifier {
	switch {
	case rule.Rewrite == "":
		return nil
	case rule.Exact:
		return &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: ptr.To(rule.Rewrite)}
	}
	return &gatewayv1.HTTPPathModifier{Type: gatewayv1.PrefixMatchHTTPPathModifier, ReplacePrefixMatch: ptr.To(withoutSlash(rule.Rewrite))}
}

func gatewayRedirect(rule Rule, settings Settings) gatewayv1.HTTPRouteRule {
	redirect := &gatewayv1.HTTPRequestRedirectFilter{
		Scheme:     unlessZero(settings.RedirectScheme),
		Hostname:   unlessZero(gatewayv1.PreciseHostname(rule.RedirectHost)),
		Port:       unlessZero(settings.RedirectPort),
		StatusCode: ptr.To(http.StatusFound),
	}
	if rule.RedirectPath != "" {
		redirect.Path = &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: ptr.To(rule.RedirectPath)}
	}
	return gatewayv1.HTTPRouteRule{Filters: []gatewayv1.HTTPRouteFilter{{Type: gatewayv1.HTTPRouteFilterRequestRedirect, RequestRedirect: redirect}}}
}

func gatewayMatch(rule Rule, how gatewayv1.PathMatchType, path string) gatewayv1.HTTPRouteMatch {
	match := gatewayv1.HTTPRouteMatch{Path: &gatewayv1.HTTPPathMatch{Type: &how, Value: &path}}
	for _, header := range gatewayHeaders(rule.MatchHeaders) {
		match.Headers = append(match.Headers, gatewayv1.HTTPHeaderMatch{Type: ptr.To(gatewayv1.HeaderMatchExact), Name: header.Name, Value: header.Value})
	}
	for _, header := range gatewayHeaders(rule.MatchHeaderPrefixes) {
		match.Headers = append(match.Headers, gatewayv1.HTTPHeaderMatch{
			Type: ptr.To(gatewayv1.HeaderMatchRegularExpression), Name: header.Name, Value: headerPrefixRegex(header.Value),
		})
	}
	for _, header := range gatewayHeaders(rule.MatchHeaderRegexes) {
		match.Headers = append(match.Headers, gatewayv1.HTTPHeaderMatch{
			Type: ptr.To(gatewayv1.HeaderMatchRegularExpression), Name: header.Name, Value: wholeValueRegex(header.Value),
		})
	}
	return match
}

// headerPrefixRegex stands in for a prefix match, which the Gateway API lacks. It is anchored, since
// some gateways search where others match.
func headerPrefixRegex(prefix string) string {
	return "^" + regexp.QuoteMeta(prefix) + ".*$"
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
