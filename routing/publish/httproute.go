package publish

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func httpRoutes(settings routing.Settings) routeKind[*gatewayv1.HTTPRoute] {
	return routeKind[*gatewayv1.HTTPRoute]{
		kind:        "HTTPRoute",
		on:          settings.UseGatewayAPI,
		empty:       &gatewayv1.HTTPRoute{},
		settings:    settings,
		build:       routing.BuildHTTPRoute,
		copy:        routing.CopyHTTPRouteFields,
		spec:        func(route *gatewayv1.HTTPRoute) any { return &route.Spec },
		rules:       httpRouteRules,
		unsupported: httpRouteRestrictions,
		verdict:     func(stored *gatewayv1.HTTPRoute) Outcome { return gatewayVerdict(stored, settings) },
	}
}

func httpRouteRules(route *gatewayv1.HTTPRoute) (rules []routing.Rule) {
	for _, rule := range route.Spec.Rules {
		for _, match := range rule.Matches {
			prefix := ptr.Deref(ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{}).Value, "/")
			for _, backend := range rule.BackendRefs {
				rules = append(rules, routing.Rule{Prefix: strings.TrimSuffix(prefix, "/") + "/", Service: string(backend.Name)})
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

// gatewayVerdict reads what our Gateway says of the route's current generation. Controllers of
// other gateway classes may write entries for the same parent, so one that accepts it decides.
func gatewayVerdict(route *gatewayv1.HTTPRoute, settings routing.Settings) Outcome {
	gateway := "Gateway " + settings.GatewayNamespace + "/" + settings.GatewayName
	waiting := Outcome{State: Pending, Reason: "AwaitingGateway", Message: gateway + " has not accepted HTTPRoute " + route.Name + " yet"}
	objection := func(condition *metav1.Condition) Outcome {
		outcome := Outcome{State: Refused, Reason: condition.Reason, Message: strings.TrimSpace(
			fmt.Sprintf("%s reports %s=%s (%s) for HTTPRoute %s. %s", gateway, condition.Type, condition.Status, condition.Reason, route.Name, condition.Message))}
		if condition.Status == metav1.ConditionUnknown || condition.Reason == string(gatewayv1.RouteReasonPending) {
			outcome.State = Pending
		}
		return outcome
	}

	verdict := waiting
	for _, parent := range route.Status.Parents {
		accepted := meta.FindStatusCondition(parent.Conditions, string(gatewayv1.RouteConditionAccepted))
		resolved := meta.FindStatusCondition(parent.Conditions, string(gatewayv1.RouteConditionResolvedRefs))
		switch {
		case !isOurGateway(parent.ParentRef, route.Namespace, settings) || accepted == nil || accepted.ObservedGeneration != route.Generation:
		case accepted.Status != metav1.ConditionTrue:
			verdict = objection(accepted)
		case resolved != nil && resolved.ObservedGeneration != route.Generation:
			return waiting
		case resolved != nil && resolved.Status != metav1.ConditionTrue:
			return objection(resolved)
		default:
			return Outcome{State: Ready, Reason: "Published", Message: gateway + " accepted HTTPRoute " + route.Name}
		}
	}
	return verdict
}

func isOurGateway(parent gatewayv1.ParentReference, routeNamespace string, settings routing.Settings) bool {
	return ptr.Deref(parent.Kind, "Gateway") == "Gateway" &&
		string(parent.Name) == settings.GatewayName &&
		string(ptr.Deref(parent.Namespace, gatewayv1.Namespace(routeNamespace))) == settings.GatewayNamespace &&
		string(ptr.Deref(parent.SectionName, "")) == settings.GatewaySection
}
