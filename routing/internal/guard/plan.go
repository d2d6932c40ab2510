package guard

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// The limit of Istio's CRD.
const maxRules = 512

type problem struct{ reason, message string }

func problemf(why, format string, args ...any) *problem {
	return &problem{why, fmt.Sprintf(format, args...)}
}

// plan is what one Service should have. The zero plan leaves it to its sidecars.
type plan struct {
	// atWaypoint and atPods are nil if that policy should not exist.
	atWaypoint, atPods *unstructured.Unstructured
	// labels come only with both policies.
	labels map[string]string
	// refusal says why there must be no route.
	refusal *problem
	// delay says why there must be no new one.
	delay *problem
}

// closed is the plan for pods whose authorization the waypoint cannot enforce. It empties the waypoint's
// policy and never deletes it: without a policy, a waypoint may allow everyone.
func closed(service string, why *problem) plan {
	return plan{atWaypoint: waypointPolicy(service, nil), refusal: why}
}

// planAmbient is for a Service whose pods are in ambient mode. The policies are those of its
// namespace, the waypoint's and the root namespace, in a stable order.
func planAmbient(service *corev1.Service, pods []corev1.Pod, via waypoint, policies []policy, probes []Probe) plan {
	switch {
	case len(service.Spec.Selector) == 0:
		return closed(service.Name, problemf(reason.UnsupportedService, "Service %s has no selector, so no policy can name its pods", service.Name))
	case service.Spec.ClusterIP == corev1.ClusterIPNone:
		return closed(service.Name, problemf(reason.UnsupportedService, "Service %s is headless, so a gateway would bypass the waypoint", service.Name))
	}
	if why := via.checkDefaultDeny(service.Namespace, policies); why != nil {
		return closed(service.Name, why)
	}
	rules, why := waypointRules(service, policies, probes)
	if skipped := findSkipped(service, pods, via.rootNamespace, policies); skipped != nil {
		rules, why = nil, skipped
	}
	return plan{atWaypoint: waypointPolicy(service.Name, rules), atPods: podsPolicy(service, pods, via), labels: via.labels(), refusal: why}
}

// waypointRules returns either rules or a problem.
func waypointRules(service *corev1.Service, policies []policy, probes []Probe) ([]any, *problem) {
	rules := grantedRules(service, policies)
	if len(rules) == 0 {
		return nil, problemf(reason.NoGrants, "Namespace %s grants nobody access: no AuthorizationPolicy with the annotations user and role has a rule to copy", service.Namespace)
	}
	for _, probe := range probes {
		if probe.Service != service.Name {
			continue
		}
		if why := probe.check(); why != nil {
			return nil, why
		}
		rules = append(rules, probe.rule())
	}
	if len(rules) > maxRules {
		return nil, problemf(reason.TooManyGrants, "Service %s needs %d rules, and an AuthorizationPolicy holds %d", service.Name, len(rules), maxRules)
	}
	return rules, nil
}

// findSkipped looks for a restriction on the pods that would be lost at the waypoint.
func findSkipped(service *corev1.Service, pods []corev1.Pod, rootNamespace string, policies []policy) *problem {
	for _, p := range policies {
		inScope := p.GetNamespace() == service.Namespace || p.GetNamespace() == rootNamespace
		if inScope && p.restrictsPods() &&
			(p.selects(service.Spec.Selector) || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return p.selects(pod.Labels) })) {
			return problemf(reason.UnenforcedPolicy, "%s (%s) covers the pods of Service %s, and a waypoint would skip it; give it targetRefs", p, p.action(), service.Name)
		}
	}
	return nil
}
