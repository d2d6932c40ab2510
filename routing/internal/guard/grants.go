package guard

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// grantedRules returns, unchanged, those rules of the namespace's grants that identify the caller. They are a
// subset of the rules that a sidecar enforces, so they cannot allow more.
func grantedRules(service *corev1.Service, policies []policy) []any {
	byText := map[string]any{}
	for _, p := range policies {
		if p.GetNamespace() != service.Namespace || !p.isGrant() {
			continue
		}
		for _, rule := range p.rules() {
			if namesItsCallers(rule, service.Namespace) && !widensAtWaypoint(rule, service) {
				byText[textOf(rule)] = rule
			}
		}
	}
	var rules []any
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		rules = append(rules, byText[text])
	}
	return rules
}

// namesItsCallers is true of a rule for given identities, or for the namespace's own workloads.
func namesItsCallers(rule any, namespace string) bool {
	onlyOwn := func(values []any) bool { return len(values) == 1 && values[0] == namespace }
	from := untyped.Field[[]any](rule, "from")
	anonymous := slices.ContainsFunc(from, func(entry any) bool {
		return len(untyped.Field[[]any](entry, "source", "principals")) == 0 && !onlyOwn(untyped.Field[[]any](entry, "source", "namespaces"))
	})
	return len(from) > 0 && !anonymous || slices.ContainsFunc(untyped.Field[[]any](rule, "when"), func(condition any) bool {
		return untyped.Field[string](condition, "key") == "source.namespace" && onlyOwn(untyped.Field[[]any](condition, "values"))
	})
}

// widensAtWaypoint finds a rule about ports that would admit more than it does in a sidecar, which
// sees the pod's port where a waypoint sees the Service's.
func widensAtWaypoint(rule any, service *corev1.Service) bool {
	widens := func(data any, only, except string) bool {
		listed, excepted := untyped.Field[[]any](data, only), untyped.Field[[]any](data, except)
		admits := func(port int32) bool {
			text := any(strconv.Itoa(int(port)))
			return (len(listed) == 0 || slices.Contains(listed, text)) && !slices.Contains(excepted, text)
		}
		return len(listed)+len(excepted) > 0 && slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return admits(port.Port) && (port.TargetPort.StrVal != "" || !admits(port.TargetPort.IntVal))
		})
	}
	return slices.ContainsFunc(untyped.Field[[]any](rule, "to"), func(entry any) bool {
		return widens(untyped.Field[any](entry, "operation"), "ports", "notPorts")
	}) || slices.ContainsFunc(untyped.Field[[]any](rule, "when"), func(condition any) bool {
		return untyped.Field[string](condition, "key") == "destination.port" && widens(condition, "values", "notValues")
	})
}
