package guard

import (
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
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

func hasNoSource(rule any) bool { return len(untyped.Field[[]any](rule, "from")) == 0 }

// mayMatter is also true of a policy that is too large to be cached.
func mayMatter(cached client.Object) bool {
	whole, isWhole := cached.(*unstructured.Unstructured)
	return watch.IsStub(cached) || isWhole && policy{whole}.matters()
}

// trimPolicy is a cache transform. It keeps only what a plan reads, since tenants write policies too.
func trimPolicy(object any) (any, error) {
	full, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	p := policy{full}
	if !p.matters() {
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: p.GetNamespace(), Name: p.GetName(), ResourceVersion: p.GetResourceVersion()}}, nil
	}
	trimmed := untyped.Empty(policyKind)
	trimmed.SetNamespace(full.GetNamespace())
	trimmed.SetName(full.GetName())
	trimmed.SetResourceVersion(full.GetResourceVersion())
	annotations := full.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return key != "user" && key != "role" && key != dryRunAnnotation })
	trimmed.SetAnnotations(annotations)
	trimmed.SetDeletionTimestamp(full.GetDeletionTimestamp())
	spec := untyped.Field[map[string]any](full.Object, "spec")
	// Of any policy but a grant, only this counts: whether it has a rule, and one without sources.
	if rules := p.rules(); len(rules) > 0 && !p.isGrant() {
		spec["rules"] = []any{map[string]any{"from": []any{map[string]any{}}}}
		if slices.ContainsFunc(rules, hasNoSource) {
			spec["rules"] = []any{map[string]any{}}
		}
	}
	trimmed.Object["spec"] = spec
	return trimmed, nil
}
