package mesh

import (
	"maps"
	"slices"
	"strings"

	typeapi "istio.io/api/type/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
)

// IsMarkedHarmless reports whether someone vouches that an object, or a CRD's whole kind, changes no answer.
func IsMarkedHarmless(object metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(object.GetAnnotations()["routing.kubeflow.org/harmless"]), "true")
}

// Effect is where the objects of a kind can change an answer.
type Effect int

// The effects.
const (
	// None is also that of the kinds that the trace evaluates.
	None Effect = iota
	// OnProxies is that of Istio's kinds, such as EnvoyFilter.
	OnProxies
	// OnTargets is that of the Gateway API's policies, such as BackendTLSPolicy.
	OnTargets
	// OnNetwork is that of a network plugin's own policies.
	OnNetwork
	// OnHosts is that of other kinds of route.
	OnHosts
)

// knownIstioResources are evaluated, or have no bearing on a request.
var knownIstioResources = []string{
	"virtualservices", "gateways", "destinationrules", "serviceentries", "workloadentries",
	"authorizationpolicies", "peerauthentications", "requestauthentications",
	"telemetries", "workloadgroups", "istiooperators",
}

// EffectOf goes by a CRD's name and labels, so it also covers kinds that are newer than the plugin.
func EffectOf(crd metav1.Object) Effect {
	resource, group, _ := strings.Cut(crd.GetName(), ".")
	_, isPolicy := crd.GetLabels()["gateway.networking.k8s.io/policy"]
	switch {
	case IsMarkedHarmless(crd):
		return None
	case strings.HasSuffix(group, ".istio.io"):
		if slices.Contains(knownIstioResources, resource) {
			return None
		}
		return OnProxies
	case isPolicy || strings.HasSuffix(resource, "policies") && strings.HasPrefix(group, "gateway."):
		return OnTargets
	case strings.HasSuffix(resource, "networkpolicies"):
		return OnNetwork
	case resource == "grpcroutes" || resource == "ingressroutes":
		return OnHosts
	}
	return None
}

// Extension is an object that may change an answer, and that the plugin does not evaluate.
type Extension struct {
	Kind, Name string
	authz.Scope
	Hosts []string
}

// ExtensionOf returns false for a Sidecar that limits only egress.
func ExtensionOf(object *unstructured.Unstructured) (Extension, bool) {
	spec, _ := object.Object["spec"].(map[string]any)
	if object.GetKind() == "Sidecar" && len(otherKeys(spec, "workloadSelector", "egress", "outboundTrafficPolicy")) == 0 {
		return Extension{}, false
	}
	scope := authz.Scope{Namespace: object.GetNamespace(), Selector: map[string]string{}}
	for _, path := range [][]string{{"selector", "matchLabels"}, {"workloadSelector", "labels"}} {
		selector, _, _ := unstructured.NestedStringMap(spec, path...)
		maps.Copy(scope.Selector, selector)
	}
	targets, _ := spec["targetRefs"].([]any)
	for _, entry := range append(slices.Clone(targets), spec["targetRef"]) {
		if target, isSet := entry.(map[string]any); isSet {
			kind, _ := target["kind"].(string)
			name, _ := target["name"].(string)
			scope.Targets = append(scope.Targets, &typeapi.PolicyTargetReference{Kind: kind, Name: name})
		}
	}
	hosts, _, _ := unstructured.NestedStringSlice(spec, "hostnames")
	return Extension{object.GetKind(), strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"), scope, hosts}, true
}

// MayTarget reports whether a policy of the Gateway API's sort may apply to an object beside it. One that has no
// targets chooses them in a way of its own.
func (e Extension) MayTarget(kind, name string) bool {
	return len(e.Targets) == 0 || slices.ContainsFunc(e.Targets, func(target *typeapi.PolicyTargetReference) bool {
		return target.GetKind() == kind && target.GetName() == name
	})
}
