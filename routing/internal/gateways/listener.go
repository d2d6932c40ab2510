package gateways

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const programmed = string(gatewayv1.GatewayConditionProgrammed)

// NotProgrammed says why the Gateway is not known to carry traffic, or returns "".
func NotProgrammed(gateway *gatewayv1.Gateway) string {
	name := "Gateway " + gateway.Namespace + "/" + gateway.Name
	switch condition := meta.FindStatusCondition(gateway.Status.Conditions, programmed); {
	case condition == nil:
		return name + " does not report Programmed"
	case condition.Status != metav1.ConditionTrue:
		return strings.TrimSuffix(fmt.Sprintf("%s reports Programmed=%s (%s): %s", name, condition.Status, condition.Reason, condition.Message), ": ")
	}
	return ""
}

// IsDown reports whether the Gateway says that it is not programmed.
func IsDown(gateway *gatewayv1.Gateway) bool {
	return meta.IsStatusConditionFalse(gateway.Status.Conditions, programmed)
}

// LacksOnlyAddress reports whether the Gateway runs, and waits for its load balancer. Istio gives the same
// reason for a Gateway that has no pod, and then says that no address at all was assigned.
func LacksOnlyAddress(gateway *gatewayv1.Gateway) bool {
	condition := meta.FindStatusCondition(gateway.Status.Conditions, programmed)
	if !IsDown(gateway) || condition.Reason != string(gatewayv1.GatewayReasonAddressNotAssigned) {
		return false
	}
	return !strings.Contains(condition.Message, "no instances found") || strings.HasPrefix(condition.Message, "Assigned to")
}

// Outdated says that the Gateway's status is about an earlier spec, and so perhaps about other listeners, or returns "".
func Outdated(gateway *gatewayv1.Gateway) string {
	condition := meta.FindStatusCondition(gateway.Status.Conditions, programmed)
	if condition == nil || condition.ObservedGeneration == 0 || condition.ObservedGeneration >= gateway.Generation {
		return ""
	}
	return "Gateway " + gateway.Namespace + "/" + gateway.Name + " has not reported on its latest change"
}

// IsBroken reports whether the Gateway's status shows a problem with the listener.
func IsBroken(gateway *gatewayv1.Gateway, listener gatewayv1.Listener) bool {
	return slices.ContainsFunc(gateway.Status.Listeners, func(status gatewayv1.ListenerStatus) bool {
		return status.Name == listener.Name && (meta.IsStatusConditionFalse(status.Conditions, programmed) ||
			meta.IsStatusConditionTrue(status.Conditions, string(gatewayv1.ListenerConditionConflicted)))
	})
}

// Admits reports whether the listener takes routes, or a waypoint's takes Services, from the namespace.
// It asks for the namespace's labels only if it needs them.
func Admits(gateway *gatewayv1.Gateway, listener gatewayv1.Listener, namespace string, labelsOf func() labels.Set) bool {
	allowed := ptr.Deref(ptr.Deref(listener.AllowedRoutes, gatewayv1.AllowedRoutes{}).Namespaces, gatewayv1.RouteNamespaces{})
	switch ptr.Deref(allowed.From, gatewayv1.NamespacesFromSame) {
	case gatewayv1.NamespacesFromAll:
		return true
	case gatewayv1.NamespacesFromSame:
		return namespace == gateway.Namespace
	case gatewayv1.NamespacesFromSelector:
		selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
		return err == nil && selector.Matches(labelsOf())
	}
	return false
}

// JoinsIngress reports whether the Gateway names an existing Service as its address, which is how Istio
// adds its listeners to an ingress that Istio's own Gateways configure too.
func JoinsIngress(gateway *gatewayv1.Gateway) bool {
	for _, address := range gateway.Spec.Addresses {
		if ptr.Deref(address.Type, "") == gatewayv1.HostnameAddressType && (strings.Contains(address.Value, ".svc") || !strings.Contains(address.Value, ".")) {
			return true
		}
	}
	return false
}
