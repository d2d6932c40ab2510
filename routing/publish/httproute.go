package publish

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
)

type httpRoute struct{ *gatewayv1.HTTPRoute }

func (h httpRoute) hosts() (hosts []string) {
	if len(h.Spec.Hostnames) == 0 {
		return []string{"*"}
	}
	for _, host := range h.Spec.Hostnames {
		hosts = append(hosts, string(host))
	}
	return hosts
}

func (h httpRoute) copyTo(target client.Object) bool {
	return routing.CopyHTTPRouteFields(h.HTTPRoute, target.(*gatewayv1.HTTPRoute)) //nolint:forcetypeassert // a back end has one kind
}

func (h httpRoute) copyGatewaysTo(target client.Object) {
	h.Spec.CommonRouteSpec.DeepCopyInto(&target.(*gatewayv1.HTTPRoute).Spec.CommonRouteSpec) //nolint:forcetypeassert // a back end has one kind
}

func (h httpRoute) rules() (rules []routing.Rule, namespaces []string) {
	for _, rule := range h.Spec.Rules {
		headers := routing.Headers{Remove: ptr.Deref(headerFilterOf(rule), gatewayv1.HTTPHeaderFilter{}).Remove}
		for _, backend := range rule.BackendRefs {
			namespaces = append(namespaces, string(ptr.Deref(backend.Namespace, "")))
			for _, match := range rule.Matches {
				prefix := ptr.Deref(ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{}).Value, "/")
				rules = append(rules, routing.Rule{Prefix: strings.TrimSuffix(prefix, "/") + "/", Service: string(backend.Name), Port: ptr.Deref(backend.Port, 0), Headers: headers})
			}
		}
	}
	return rules, namespaces
}

func (h httpRoute) restrictions() (found []string) {
	for _, rule := range h.Spec.Rules {
		if len(rule.Filters) == 1 && rule.Filters[0].RequestRedirect != nil && childset.IsMarked(h) {
			continue // a publisher wrote it, for a state that may have ended since the backup
		}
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
			if len(rule.BackendRefs) == 0 && (how != gatewayv1.PathMatchExact || !isBarePath(*match.Path.Value, h)) {
				found = append(found, closedPath)
			}
		}
	}
	return found
}

func (h httpRoute) removeAuthorization() (changed bool) {
	isIt := func(header gatewayv1.HTTPHeader) bool {
		return strings.EqualFold(string(header.Name), authorizationHeader)
	}
	for i := range h.Spec.Rules {
		rule := &h.Spec.Rules[i]
		if len(rule.BackendRefs) == 0 {
			continue
		}
		filter := headerFilterOf(*rule)
		if filter == nil {
			filter = &gatewayv1.HTTPHeaderFilter{}
			rule.Filters = append(rule.Filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier, RequestHeaderModifier: filter})
		}
		if slices.ContainsFunc(filter.Set, isIt) || !forwards(routing.Headers{Remove: filter.Remove}, authorizationHeader) {
			continue
		}
		// An HTTPRoute allows one action for a header.
		if added := slices.IndexFunc(filter.Add, isIt); added >= 0 {
			filter.Set = append(filter.Set, filter.Add[added])
			filter.Add = slices.DeleteFunc(filter.Add, isIt)
		} else {
			filter.Remove = append(filter.Remove, authorizationHeader)
		}
		changed = true
	}
	return changed
}

// headerFilterOf returns nil if the rule changes no request header.
func headerFilterOf(rule gatewayv1.HTTPRouteRule) *gatewayv1.HTTPHeaderFilter {
	for _, filter := range rule.Filters {
		if filter.RequestHeaderModifier != nil {
			return filter.RequestHeaderModifier
		}
	}
	return nil
}

// blocksGateway detects a route that uses a core feature that this gateway lacks. Such a gateway may
// accept the route, and then stop applying changes to every route. So it is deleted even if its replacement is refused.
func (c *call) blocksGateway(object client.Object) bool {
	route, isHTTPRoute := object.(*gatewayv1.HTTPRoute)
	return isHTTPRoute && slices.ContainsFunc(route.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool {
		return slices.ContainsFunc(rule.Filters, func(filter gatewayv1.HTTPRouteFilter) bool {
			target := ptr.Deref(ptr.Deref(filter.RequestRedirect, gatewayv1.HTTPRequestRedirectFilter{}).Path, gatewayv1.HTTPPathModifier{})
			return filter.RequestHeaderModifier != nil && feature.Lacks(c.settings.GatewayFeatures, feature.RequestHeaderModifier) ||
				strings.Contains(ptr.Deref(target.ReplaceFullPath, ""), "*") && feature.Lacks(c.settings.GatewayFeatures, feature.AsteriskInRedirect)
		})
	})
}
