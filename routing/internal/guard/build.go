package guard

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// A policy is named after its Service. The names are stored in clusters, so they can never change.
const (
	waypointSuffix = "-waypoint"
	podsSuffix     = "-pods"
)

// serviceOf undoes that naming, and that of [Guard.withRole].
func serviceOf(policyName string) string {
	policyName = policyName[strings.LastIndex(policyName, ".")+1:]
	if service, found := strings.CutSuffix(policyName, waypointSuffix); found {
		return service
	}
	return strings.TrimSuffix(policyName, podsSuffix)
}

// waypointPolicy allows the requests that match the rules. With no rules, it denies every request.
func waypointPolicy(service string, rules []any) *unstructured.Unstructured {
	return allowPolicy(service+waypointSuffix, rules, map[string]any{
		"targetRefs": []any{map[string]any{"group": "", "kind": "Service", "name": service}},
	})
}

// podsPolicy admits the waypoint to the Service's target ports. It must never admit the ingress
// gateway, whose requests nobody would have checked.
func podsPolicy(service *corev1.Service, pods []corev1.Pod, via waypoint) *unstructured.Unstructured {
	var rules []any
	// A rule without ports would open them all.
	if ports := targetPorts(service, pods); len(ports) > 0 {
		rules = []any{ruleFor(via.principal, map[string]any{"ports": ports})}
	}
	selector := map[string]any{}
	for key, value := range service.Spec.Selector {
		selector[key] = value
	}
	return allowPolicy(service.Name+podsSuffix, rules, map[string]any{"selector": map[string]any{"matchLabels": selector}})
}

func allowPolicy(name string, rules []any, spec map[string]any) *unstructured.Unstructured {
	spec["action"] = allow
	if len(rules) > 0 {
		spec["rules"] = rules
	}
	built := untyped.Empty(policyKind)
	built.SetName(name)
	built.Object["spec"] = spec
	return built
}

func ruleFor(principal string, operation map[string]any) any {
	return map[string]any{
		"from": []any{map[string]any{"source": map[string]any{"principals": untyped.List(principal)}}},
		"to":   []any{map[string]any{"operation": operation}},
	}
}

func targetPorts(service *corev1.Service, pods []corev1.Pod) []any {
	var ports []any
	for _, number := range portsBehind(service, pods...) {
		ports = append(ports, strconv.Itoa(int(number)))
	}
	return ports
}

// copyPolicy compares exactly, since Istio's CRD has no defaults.
func copyPolicy(desired, target *unstructured.Unstructured) bool {
	changed := untyped.Copy(desired, target, func(spec any) any { return spec })
	// This annotation would switch the policy off while its spec looks right.
	if _, found := (policy{target}).annotation(dryRunAnnotation); found {
		unstructured.RemoveNestedField(target.Object, "metadata", "annotations", dryRunAnnotation)
		return true
	}
	return changed
}
