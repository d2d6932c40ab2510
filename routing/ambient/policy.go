package ambient

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

var policyKind = schema.GroupVersionKind{Group: "security.istio.io", Version: "v1", Kind: "AuthorizationPolicy"}

const (
	allow            = "ALLOW"
	dryRunAnnotation = "istio.io/dry-run"
)

// policy is an AuthorizationPolicy. It stays unstructured because a rule that loses a field, which
// our Istio types may be too old to know, admits more than it did.
type policy struct{ *unstructured.Unstructured }

type target struct{ group, kind, name string }

func (p policy) String() string {
	return "AuthorizationPolicy " + p.GetNamespace() + "/" + p.GetName()
}

func (p policy) action() string {
	if action := untyped.Field[string](p.Object, "spec", "action"); action != "" {
		return action
	}
	return allow
}

func (p policy) rules() []any { return untyped.Field[[]any](p.Object, "spec", "rules") }

func (p policy) selector() map[string]any {
	return untyped.Field[map[string]any](p.Object, "spec", "selector", "matchLabels")
}

func (p policy) targets() []target {
	refs := untyped.Field[[]any](p.Object, "spec", "targetRefs")
	if single := untyped.Field[map[string]any](p.Object, "spec", "targetRef"); single != nil {
		refs = []any{single}
	}
	targets := make([]target, len(refs))
	for i, ref := range refs {
		targets[i] = target{untyped.Field[string](ref, "group"), untyped.Field[string](ref, "kind"), untyped.Field[string](ref, "name")}
	}
	return targets
}

func (p policy) annotation(key string) (string, bool) {
	value, found := untyped.Field[map[string]any](p.Object, "metadata", "annotations")[key].(string)
	return value, found
}

func (p policy) isDryRun() bool {
	text, _ := p.annotation(dryRunAnnotation)
	on, _ := strconv.ParseBool(text)
	return on
}

// isReliable reports whether Istio certainly enforces the policy, and it is not being deleted.
func (p policy) isReliable() bool {
	text, found := p.annotation(dryRunAnnotation)
	on, err := strconv.ParseBool(text)
	return p.GetDeletionTimestamp() == nil && (!found || err == nil && !on)
}

// isGrant reports whether this is what Kubeflow writes for a profile's owner or for a contributor.
func (p policy) isGrant() bool {
	_, hasUser := p.annotation("user")
	_, hasRole := p.annotation("role")
	return hasUser && hasRole && p.action() == allow && p.isReliable() && len(p.selector()) == 0 &&
		!slices.ContainsFunc(p.targets(), func(t target) bool { return t.group != gatewayv1.GroupName || t.kind != "Gateway" })
}

// restrictsPods reports whether a sidecar would refuse requests by this policy, which a waypoint skips.
func (p policy) restrictsPods() bool {
	return (p.action() == "DENY" || p.action() == "CUSTOM") && len(p.targets()) == 0 && !p.isDryRun()
}

func (p policy) selects(labels map[string]string) bool {
	for key, value := range p.selector() {
		if has, found := labels[key]; !found || has != value {
			return false
		}
	}
	return true
}

// matters is false for a policy that no plan depends on, such as one of ours.
func (p policy) matters() bool {
	return p.isGrant() || p.restrictsPods() || slices.ContainsFunc(p.targets(), func(t target) bool { return t.group == gatewayv1.GroupName })
}

// trimPolicy is a cache transform. Of a policy that does not matter it keeps only the identity.
func trimPolicy(object any) (any, error) {
	full, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	if (policy{full}).matters() {
		full.SetManagedFields(nil)
		return full, nil
	}
	trimmed := untyped.Empty(policyKind)
	trimmed.SetNamespace(full.GetNamespace())
	trimmed.SetName(full.GetName())
	trimmed.SetResourceVersion(full.GetResourceVersion())
	return trimmed, nil
}
