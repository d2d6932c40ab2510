package publish

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// verdict needs one gateway that may serve the route, and warns of the others.
func (v virtualService) verdict(route routing.Route, all []attachment) Outcome {
	why, causes, source := reason.GatewayNotFound, []string{}, "ISTIO_GATEWAY"
	if len(route.Gateways) > 0 {
		source = "the route"
	}
	for _, a := range all {
		if a.presence == gateways.Missing {
			causes = append(causes, source+" names the Istio Gateway "+a.gateway.String()+", which does not exist")
		} else if a.Served == metav1.ConditionFalse {
			why, causes = a.Reason, append(causes, a.Message)
		}
	}
	if len(causes) == len(v.Spec.GetGateways()) { // "mesh" never has a cause
		return Outcome{State: Refused, Reason: why, Message: "No gateway serves VirtualService " + v.Name + ": " + strings.Join(causes, "; ")}
	}
	return Outcome{State: Ready, Reason: reason.Published, Message: "VirtualService " + v.Name + " is stored", Warnings: causes}
}

// verdict needs every Gateway to serve the route.
func (h httpRoute) verdict(route routing.Route, all []attachment) Outcome {
	if len(all) == 0 { // a webhook has changed it
		return Outcome{State: Refused, Reason: reason.GatewayNotFound, Message: "HTTPRoute " + h.Name + " names no Gateway"}
	}
	var sum Outcome
	for _, a := range all {
		// A Gateway that has never seen the route may be installed together with it.
		if a.presence == gateways.Missing && len(h.Status.Parents) == 0 {
			a.State, a.Reason = Pending, reason.AwaitingGateway
		}
		if a.presence == gateways.Missing && len(route.Gateways) == 0 {
			a.Message += "; see K8S_GATEWAY_NAME and K8S_GATEWAY_NAMESPACE"
		}
		sum.add(a.Outcome)
	}
	sum.Warnings = append(sum.Warnings, h.omissions(route)...)
	return sum
}

// omissions warns of a timeout, and of the first redirect of a bare path, that the route has and the HTTPRoute lacks.
func (h httpRoute) omissions(route routing.Route) (warnings []string) {
	if slices.ContainsFunc(route.Rules, func(rule routing.Rule) bool { return rule.Timeout > 0 }) &&
		!slices.ContainsFunc(h.Spec.Rules, func(built gatewayv1.HTTPRouteRule) bool { return built.Timeouts != nil }) {
		warnings = append(warnings, "The route's timeout is not written, since the gateway lacks HTTPRouteRequestTimeout; the gateway's own default applies")
	}
	for _, rule := range route.Rules {
		bare := strings.TrimSuffix(rule.Prefix, "/")
		wantsRedirect := bare != "" && !rule.Exact && !rule.ForwardBarePath && rule.Regex == ""
		redirectsIt := func(built gatewayv1.HTTPRouteRule) bool {
			return len(built.BackendRefs) == 0 && len(built.Matches) > 0 && *built.Matches[0].Path.Value == bare
		}
		if wantsRedirect && !slices.ContainsFunc(h.Spec.Rules, redirectsIt) {
			return append(warnings, "The path "+bare+" is forwarded and not redirected to "+bare+"/, since the gateway lacks "+
				"HTTPRoutePathRedirect or another feature that the redirect needs; use the URL with the final slash")
		}
	}
	return warnings
}

// acceptance reads what our Gateway says of the route's current generation. There may be an entry
// for each listener, and controllers of other gateway classes may write some too, so one that accepts
// the route decides.
func acceptance(route *gatewayv1.HTTPRoute, ours parent) Outcome {
	gateway := ours.String()
	waiting := Outcome{State: Pending, Reason: reason.AwaitingGateway, Message: gateway + " has not accepted HTTPRoute " + route.Name + " yet"}
	objection := func(condition *metav1.Condition) Outcome {
		outcome := notServed(Refused, condition.Reason, strings.TrimSpace(
			fmt.Sprintf("%s reports %s=%s (%s) for HTTPRoute %s. %s", gateway, condition.Type, condition.Status, condition.Reason, route.Name, condition.Message)))
		if condition.Status == metav1.ConditionUnknown || condition.Reason == string(gatewayv1.RouteReasonPending) {
			outcome.State, outcome.Served = Pending, metav1.ConditionUnknown
		}
		return outcome
	}

	verdict := waiting
	for _, status := range route.Status.Parents {
		accepted := meta.FindStatusCondition(status.Conditions, string(gatewayv1.RouteConditionAccepted))
		resolved := meta.FindStatusCondition(status.Conditions, string(gatewayv1.RouteConditionResolvedRefs))
		partial := meta.FindStatusCondition(status.Conditions, string(gatewayv1.RouteConditionPartiallyInvalid))
		switch {
		case !ours.is(status.ParentRef, route.Namespace):
		// A gateway that falls back to the last good route reports Accepted for that older generation.
		case partial != nil && partial.Status == metav1.ConditionTrue && partial.ObservedGeneration == route.Generation:
			return objection(partial)
		case accepted == nil || accepted.ObservedGeneration != route.Generation:
		case accepted.Status != metav1.ConditionTrue:
			verdict = objection(accepted)
		case resolved != nil && resolved.ObservedGeneration != route.Generation:
			return waiting
		case resolved != nil && resolved.Status != metav1.ConditionTrue:
			return objection(resolved)
		default:
			message := gateway + " accepted HTTPRoute " + route.Name
			if accepted.Reason != string(gatewayv1.RouteReasonAccepted) {
				message = strings.TrimSpace(fmt.Sprintf("%s (%s). %s", message, accepted.Reason, accepted.Message))
			}
			return Outcome{State: Ready, Reason: reason.Published, Message: message, Served: metav1.ConditionTrue}
		}
	}
	return verdict
}

// is matches any sectionName if the route named none, since a gateway may report the listener that it chose.
func (p parent) is(ref gatewayv1.ParentReference, routeNamespace string) bool {
	reported := parentOf(ref, routeNamespace)
	return ptr.Deref(ref.Kind, "Gateway") == "Gateway" && reported.key == p.key && (p.section == "" || reported.section == p.section)
}
