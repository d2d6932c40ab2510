package publish

import (
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
)

func httpRoutes(settings routing.Settings, gateways *gatewayReader) routeKind[*gatewayv1.HTTPRoute] {
	return routeKind[*gatewayv1.HTTPRoute]{
		kind:                 "HTTPRoute",
		on:                   settings.UseGatewayAPI,
		empty:                &gatewayv1.HTTPRoute{},
		central:              settings.HTTPRouteNamespace,
		needsGrants:          true,
		build:                gateways.buildHTTPRoute,
		copy:                 routing.CopyHTTPRouteFields,
		rules:                httpRouteRules,
		hosts:                httpRouteHosts,
		leadsOnlyTo:          httpRouteLeadsOnlyTo,
		copyGateways:         func(from, to *gatewayv1.HTTPRoute) { from.Spec.CommonRouteSpec.DeepCopyInto(&to.Spec.CommonRouteSpec) },
		unsupported:          httpRouteRestrictions,
		verdict:              gateways.httpRouteVerdict,
		withoutAuthorization: httpRouteWithoutAuthorization,
		harmful:              func(stored *gatewayv1.HTTPRoute) bool { return blocksGateway(stored, settings.GatewayFeatures) },
	}
}

func (g *gatewayReader) buildHTTPRoute(ctx context.Context, namespace string, route routing.Route) (*gatewayv1.HTTPRoute, error) {
	settings, err := g.withFeatures(ctx, g.parentsOf(namespace, route))
	if err != nil {
		return nil, err
	}
	return routing.BuildHTTPRoute(namespace, route, settings)
}

// blocksGateway detects a route that uses a core feature that this gateway lacks. Such a gateway may
// accept the route, and then stop applying changes to every route.
func blocksGateway(route *gatewayv1.HTTPRoute, features map[string]bool) bool {
	return slices.ContainsFunc(route.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool {
		return slices.ContainsFunc(rule.Filters, func(filter gatewayv1.HTTPRouteFilter) bool {
			target := ptr.Deref(ptr.Deref(filter.RequestRedirect, gatewayv1.HTTPRequestRedirectFilter{}).Path, gatewayv1.HTTPPathModifier{})
			return filter.RequestHeaderModifier != nil && feature.Lacks(features, feature.RequestHeaderModifier) ||
				strings.Contains(ptr.Deref(target.ReplaceFullPath, ""), "*") && feature.Lacks(features, feature.AsteriskInRedirect)
		})
	})
}

func httpRouteHosts(route *gatewayv1.HTTPRoute) (hosts []string) {
	if len(route.Spec.Hostnames) == 0 {
		return []string{"*"}
	}
	for _, host := range route.Spec.Hostnames {
		hosts = append(hosts, string(host))
	}
	return hosts
}

func httpRouteLeadsOnlyTo(route *gatewayv1.HTTPRoute, namespace string) (only bool) {
	for _, rule := range route.Spec.Rules {
		for _, backend := range rule.BackendRefs {
			if only = string(ptr.Deref(backend.Namespace, "")) == namespace; !only {
				return false
			}
		}
	}
	return only
}

func httpRouteRules(route *gatewayv1.HTTPRoute) (rules []routing.Rule) {
	for _, rule := range route.Spec.Rules {
		for _, match := range rule.Matches {
			prefix := ptr.Deref(ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{}).Value, "/")
			for _, backend := range rule.BackendRefs {
				headers := routing.Headers{Remove: ptr.Deref(headerFilterOf(rule), gatewayv1.HTTPHeaderFilter{}).Remove}
				rules = append(rules, routing.Rule{Prefix: strings.TrimSuffix(prefix, "/") + "/", Service: string(backend.Name), Headers: headers})
			}
		}
	}
	return rules
}

func httpRouteRestrictions(route *gatewayv1.HTTPRoute) (found []string) {
	for _, rule := range route.Spec.Rules {
		for _, filter := range rule.Filters {
			switch filter.Type {
			case gatewayv1.HTTPRouteFilterURLRewrite, gatewayv1.HTTPRouteFilterRequestHeaderModifier, gatewayv1.HTTPRouteFilterRequestRedirect:
			case gatewayv1.HTTPRouteFilterResponseHeaderModifier:
				found = append(found, responseChange)
			default:
				found = append(found, "a filter of type "+string(filter.Type))
			}
		}
		for _, backend := range rule.BackendRefs {
			for _, filter := range backend.Filters {
				found = append(found, "a filter of type "+string(filter.Type))
			}
		}
		for _, match := range rule.Matches {
			how := ptr.Deref(ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{}).Type, gatewayv1.PathMatchPathPrefix)
			if len(match.Headers)+len(match.QueryParams) > 0 || match.Method != nil || how == gatewayv1.PathMatchRegularExpression {
				found = append(found, narrowMatch)
			}
			if len(rule.BackendRefs) == 0 && (how != gatewayv1.PathMatchExact || !isBarePath(*match.Path.Value, httpRouteRules(route))) {
				found = append(found, closedPath)
			}
		}
	}
	return found
}
