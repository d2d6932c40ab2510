package trace

import (
	"context"
	"slices"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// stranger has logged in, and is in no profile. No real user is in this domain.
const stranger = "stranger@stranger.invalid"

// checkStranger reports whether all is well: the hops refuse a stranger, or the server is not meant to refuse one.
// If the request skips the hop at the pod, unchecked says why.
func (w *walk) checkStranger(ctx context.Context, hops []hop, namespace *corev1.Namespace, skipped *hop, unchecked string) bool {
	if w.chosen.route.Object == nil {
		return true // the gateway asks a provider about everyone
	}
	// Kubeflow's servers have no password.
	isPrivate := routes.IsKubeflows(w.chosen.route.OwnerKind) && (w.gateway.isIstio || isProfile(namespace))
	message := "A user whom no policy names gets in"
	if skipped != nil {
		policies, err := w.policiesFor(ctx, skipped.proxy)
		if w.unread(stepPolicies, err) {
			return false
		}
		own := slices.DeleteFunc(policies, func(policy *securityv1.AuthorizationPolicy) bool { return policy.Namespace != skipped.proxy.Namespace })
		decision := skipped.proxy.Decide(own, skipped.as(w.UserHeader, stranger))
		isPrivate = isPrivate || decision.Denied || len(decision.DependsOn)+len(decision.Asks) > 0
		message += ", since no sidecar enforces the namespace's policies: " + unchecked
	}
	if !isPrivate {
		return true
	}
	certain, allowedBy := w.gateway.unread == nil, ""
	for _, h := range hops {
		policies, err := w.policiesFor(ctx, h.proxy)
		decision := h.proxy.Decide(policies, h.as(w.UserHeader, stranger))
		if decision.Denied {
			return true
		}
		certain = certain && err == nil && len(decision.DependsOn) == 0 && (len(decision.Asks) == 0 || h.place == atGateway || h.proxy.Ztunnel)
		if decision.By != nil && (h.place == atWaypoint || h.place == atSidecar) {
			allowedBy = ". " + h.place + ", " + namesOf(decision.By) + " allows it"
		}
	}
	if !certain {
		w.unknown(stepPolicies, "No policy is sure to refuse a user whom none of them names")
		return false
	}
	w.broken(stepPolicies, "OpenToStrangers", 0, "Put the pod in the mesh, and see that each ALLOW rule names the users, and that the route leaves "+w.UserHeader+" alone.",
		"%s%s", message, allowedBy)
	return false
}
