package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// virtualServiceVerdict checks the gateways' specs, since Istio writes no reliable status.
func (g *gatewayReader) virtualServiceVerdict(ctx context.Context, namespace string, route routing.Route, stored *istiov1.VirtualService) Outcome {
	served := g.istioAttachmentOf(ctx, namespace, stored)
	why, causes, source := reason.GatewayNotFound, []string{}, "ISTIO_GATEWAY"
	if len(route.Gateways) > 0 {
		source = "the route"
	}
	for _, name := range served.missing {
		causes = append(causes, source+" names the Istio Gateway "+name+", which does not exist")
	}
	for _, name := range served.unmatched {
		why = reason.NoMatchingHost
		causes = append(causes, noServerFor(name, stored))
	}
	if len(served.addresses) == 0 && !served.unread && !served.inMesh {
		return Outcome{State: Refused, Reason: why, Message: "No gateway serves VirtualService " + stored.Name + ": " + strings.Join(causes, "; ")}
	}
	return Outcome{State: Ready, Reason: reason.Published, Message: "VirtualService " + stored.Name + " is stored", Warnings: causes}
}

// httpRouteVerdict combines each Gateway's own status with the status that it reports for the route.
func (g *gatewayReader) httpRouteVerdict(ctx context.Context, namespace string, route routing.Route, stored *gatewayv1.HTTPRoute) Outcome {
	var outcomes []Outcome
	for _, p := range g.parentsOf(namespace, route) {
		outcome := parentVerdict(stored, p)
		switch gateway, presence := g.read(ctx, p); {
		case presence == gateways.Missing && outcome.Reason == reason.AwaitingGateway:
			if outcome.Message += ", and does not exist"; len(route.Gateways) == 0 {
				outcome.Message += "; see K8S_GATEWAY_NAME and K8S_GATEWAY_NAMESPACE"
			}
		case outcome.State != Ready:
		case meta.IsStatusConditionFalse(gateway.Status.Conditions, string(gatewayv1.GatewayConditionProgrammed)):
			outcome = Outcome{State: Pending, Reason: reason.GatewayNotProgrammed, Message: gateways.NotProgrammed(gateway)}
		case dropsTimeout(route, stored):
			outcome.Warnings = []string{"The route's timeout is not written, since the gateway lacks HTTPRouteRequestTimeout; the gateway's own default applies"}
		}
		outcomes = append(outcomes, outcome)
	}
	return worstOf(outcomes)
}

func dropsTimeout(route routing.Route, stored *gatewayv1.HTTPRoute) bool {
	return slices.ContainsFunc(route.Rules, func(rule routing.Rule) bool { return rule.Timeout > 0 }) &&
		!slices.ContainsFunc(stored.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool { return rule.Timeouts != nil })
}

// parentVerdict reads what our Gateway says of the route's current generation. There may be an entry
// for each listener, and controllers of other gateway classes may write some too, so one that accepts
// the route decides.
func parentVerdict(route *gatewayv1.HTTPRoute, ours parent) Outcome {
	gateway := ours.String()
	waiting := Outcome{State: Pending, Reason: reason.AwaitingGateway, Message: gateway + " has not accepted HTTPRoute " + route.Name + " yet"}
	objection := func(condition *metav1.Condition) Outcome {
		outcome := Outcome{State: Refused, Reason: condition.Reason, Message: strings.TrimSpace(
			fmt.Sprintf("%s reports %s=%s (%s) for HTTPRoute %s. %s", gateway, condition.Type, condition.Status, condition.Reason, route.Name, condition.Message))}
		if condition.Status == metav1.ConditionUnknown || condition.Reason == string(gatewayv1.RouteReasonPending) {
			outcome.State = Pending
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
			return Outcome{State: Ready, Reason: reason.Published, Message: message}
		}
	}
	return verdict
}

// is matches any sectionName if the route named none, since a gateway may report the listener that it chose.
func (p parent) is(ref gatewayv1.ParentReference, routeNamespace string) bool {
	return ptr.Deref(ref.Kind, "Gateway") == "Gateway" && string(ref.Name) == p.key.Name &&
		string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(routeNamespace))) == p.key.Namespace &&
		(p.section == "" || string(ptr.Deref(ref.SectionName, "")) == p.section)
}
