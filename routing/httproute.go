package routing

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
)

// BuildHTTPRoute returns the route as an HTTPRoute in the given namespace, or an error that names
// each field at fault. Every default that the API server would fill in is spelled out.
func BuildHTTPRoute(namespace string, route Route, settings Settings) (*gatewayv1.HTTPRoute, error) {
	if err := route.Validate(settings); err != nil {
		return nil, err
	}
	if err := append(beyondHTTPRoute(route), beyondGateway(route, settings)...).ToAggregate(); err != nil {
		return nil, err
	}
	httpRoute := &gatewayv1.HTTPRoute{ObjectMeta: route.objectMeta(namespace)}
	httpRoute.Spec.ParentRefs = []gatewayv1.ParentReference{{
		Group:       new(gatewayv1.Group(gatewayv1.GroupName)),
		Kind:        new(gatewayv1.Kind("Gateway")),
		Namespace:   unlessZero(gatewayv1.Namespace(settings.GatewayNamespace)),
		Name:        gatewayv1.ObjectName(settings.GatewayName),
		SectionName: unlessZero(gatewayv1.SectionName(settings.GatewaySection)),
	}}
	for _, host := range route.hosts(settings) {
		if host != anyHost {
			httpRoute.Spec.Hostnames = append(httpRoute.Spec.Hostnames, gatewayv1.Hostname(host))
		}
	}
	for _, rule := range route.canonicalRules() {
		if rule.Prefix != "/" {
			httpRoute.Spec.Rules = append(httpRoute.Spec.Rules, gatewayRedirect(rule.Prefix, settings))
		}
		httpRoute.Spec.Rules = append(httpRoute.Spec.Rules, gatewayForward(rule, settings))
	}
	return httpRoute, nil
}

func gatewayForward(rule Rule, settings Settings) gatewayv1.HTTPRouteRule {
	forward := gatewayv1.HTTPRouteRule{
		Matches: gatewayMatch(gatewayv1.PathMatchPathPrefix, rule.Prefix),
		BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: gatewayv1.BackendRef{
			BackendObjectReference: gatewayv1.BackendObjectReference{
				Group: new(gatewayv1.Group("")),
				Kind:  new(gatewayv1.Kind("Service")),
				Name:  gatewayv1.ObjectName(rule.Service),
				Port:  new(rule.Port),
			},
			Weight: new(int32(1)),
		}}},
	}
	if !feature.Lacks(settings.GatewayFeatures, feature.RequestTimeout) {
		// "No limit" is spelled out, because each gateway picks its own default.
		forward.Timeouts = &gatewayv1.HTTPRouteTimeouts{Request: new(gatewayDuration(rule.Timeout))}
	}
	if rule.Rewrite != "" {
		forward.Filters = append(forward.Filters, gatewayv1.HTTPRouteFilter{
			Type: gatewayv1.HTTPRouteFilterURLRewrite,
			URLRewrite: &gatewayv1.HTTPURLRewriteFilter{Path: &gatewayv1.HTTPPathModifier{
				Type:               gatewayv1.PrefixMatchHTTPPathModifier,
				ReplacePrefixMatch: new(withoutSlash(rule.Rewrite)),
			}},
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

func gatewayRedirect(prefix string, settings Settings) gatewayv1.HTTPRouteRule {
	return gatewayv1.HTTPRouteRule{
		Matches: gatewayMatch(gatewayv1.PathMatchExact, prefix),
		Filters: []gatewayv1.HTTPRouteFilter{{
			Type: gatewayv1.HTTPRouteFilterRequestRedirect,
			RequestRedirect: &gatewayv1.HTTPRequestRedirectFilter{
				Scheme:     unlessZero(settings.RedirectScheme),
				Port:       unlessZero(settings.RedirectPort),
				Path:       &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: &prefix},
				StatusCode: new(http.StatusFound),
			},
		}},
	}
}

func gatewayMatch(how gatewayv1.PathMatchType, prefix string) []gatewayv1.HTTPRouteMatch {
	return []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Type: &how, Value: new(withoutSlash(prefix))}}}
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
