package grant

import (
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const dryRunAnnotation = "istio.io/dry-run"

func emptyPolicy() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "security.istio.io/v1", "kind": "AuthorizationPolicy"}}
}

func field[T any](object any, path ...string) (value T) {
	fields, _ := object.(map[string]any)
	found, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	value, _ = found.(T)
	return value
}

// isProfiles reports whether this is an enforced policy that Kubeflow wrote for a profile's owner or a contributor.
func isProfiles(policy *unstructured.Unstructured) bool {
	annotations := policy.GetAnnotations()
	dryRun, err := strconv.ParseBool(annotations[dryRunAnnotation])
	enforced := annotations[dryRunAnnotation] == "" || err == nil && !dryRun
	action := field[string](policy.Object, "spec", "action")
	return annotations["user"] != "" && annotations["role"] != "" && enforced && policy.GetDeletionTimestamp() == nil &&
		(action == "" || action == "ALLOW") && len(field[map[string]any](policy.Object, "spec", "selector", "matchLabels")) == 0
}

// coversPods is false for a policy that is meant for a waypoint, which sidecars ignore.
func coversPods(policy *unstructured.Unstructured) bool {
	return field[any](policy.Object, "spec", "targetRef") == nil && len(field[[]any](policy.Object, "spec", "targetRefs")) == 0
}

// admitsToKernels reports whether the rule lets one of the principals ask any server for its kernels. A rule with a
// further condition may not.
func admitsToKernels(rule any, principals []string) bool {
	isCaller := func(from any) bool {
		return hasOnly(field[any](from, "source"), "principals") && lists(field[[]any](from, "source", "principals"), principals...)
	}
	isKernels := func(to any) bool {
		methods := field[[]any](to, "operation", "methods")
		return hasOnly(field[any](to, "operation"), "methods", "paths") && (len(methods) == 0 || lists(methods, "GET")) &&
			lists(field[[]any](to, "operation", "paths"), "*/api/kernels")
	}
	to := field[[]any](rule, "to")
	return hasOnly(rule, "from", "to") && slices.ContainsFunc(field[[]any](rule, "from"), isCaller) && (len(to) == 0 || slices.ContainsFunc(to, isKernels))
}

func hasOnly(object any, keys ...string) bool {
	fields, _ := object.(map[string]any)
	return !slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(key string) bool { return !slices.Contains(keys, key) })
}

func lists(values []any, wanted ...string) bool {
	return slices.ContainsFunc(wanted, func(value string) bool { return slices.Contains(values, any(value)) })
}

// opens reports whether the policy lets the controller grant itself more.
func (o Options) opens(policy *unstructured.Unstructured) bool {
	return isProfiles(policy) && (!o.NeedsKernelsRule || o.kernelsRule(policy) != nil)
}

func (o Options) kernelsRule(policy *unstructured.Unstructured) any {
	// Istio reads cluster.local as whatever the trust domain is.
	principals := []string{o.Account.Principal(o.TrustDomain), o.Account.Principal("cluster.local")}
	for _, rule := range field[[]any](policy.Object, "spec", "rules") {
		if admitsToKernels(rule, principals) {
			return rule
		}
	}
	return nil
}

// trim is a cache transform. It keeps a policy's identity, and what [Options.opens] and [coversPods] read.
func (o Options) trim(object any) (any, error) {
	policy, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	trimmed := emptyPolicy()
	trimmed.SetNamespace(policy.GetNamespace())
	trimmed.SetName(policy.GetName())
	trimmed.SetResourceVersion(policy.GetResourceVersion())
	if !o.opens(policy) {
		return trimmed, nil
	}
	trimmed.SetAnnotations(map[string]string{"user": "trimmed", "role": "trimmed"})
	spec := map[string]any{}
	if o.NeedsKernelsRule {
		spec["rules"] = []any{o.kernelsRule(policy)}
	}
	if !coversPods(policy) {
		spec["targetRef"] = map[string]any{}
	}
	trimmed.Object["spec"] = spec
	return trimmed, nil
}
