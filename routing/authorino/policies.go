package authorino

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// answer says whether Authorino is asked. So min is "all of them", and max is "any of them".
type answer int

const (
	no answer = iota
	unknown
	yes
)

// kubeflowsProvider is the one provider that is known not to be Authorino.
const kubeflowsProvider = "oauth2-proxy"

// policyAsks says whether a proxy with the policy asks Authorino about each request to the host.
func policyAsks(policy guard.CustomPolicy, providers []string, host string) answer {
	asks := no
	for _, rule := range policy.Rules() {
		asks = max(asks, ruleTakes(untyped.Field[map[string]any](rule), host))
	}
	switch provider := policy.Provider(); {
	case slices.Contains(providers, provider) && policy.IsReliable():
		return asks
	case provider == kubeflowsProvider:
		return no
	}
	return min(asks, unknown)
}

// ruleTakes knows only the conditions that cannot leave out a request to the model.
func ruleTakes(rule map[string]any, host string) answer {
	operations := untyped.Field[[]any](rule, "to")
	takes := no
	if len(operations) == 0 {
		takes = yes
	}
	for _, to := range operations {
		takes = max(takes, operationTakes(untyped.Field[map[string]any](to, "operation"), host))
	}
	for condition := range rule {
		if condition != "to" {
			takes = min(takes, unknown)
		}
	}
	return takes
}

func operationTakes(operation map[string]any, host string) answer {
	takes := yes
	for condition := range operation {
		var values []string
		for _, value := range untyped.Field[[]any](operation, condition) {
			values = append(values, untyped.Field[string](value))
		}
		switch {
		case len(values) == 0:
		case condition == "hosts":
			takes = min(takes, hostsTake(values, host))
		case condition == "notPaths" && !strings.ContainsAny(strings.Join(values, ""), "*{"):
			// The operator exempts single paths, as Open Data Hub does for /healthz and /metrics.
		default:
			takes = min(takes, unknown)
		}
	}
	return takes
}

// hostsTake also needs a pattern for every port, since a gateway ignores the port in Host and a policy does not.
func hostsTake(patterns []string, host string) answer {
	var bare, anyPort bool
	for _, pattern := range patterns {
		pattern = strings.ToLower(pattern)
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		suffix, isSuffix := strings.CutPrefix(pattern, "*")
		bare = bare || pattern == host || isPrefix && strings.HasPrefix(host, prefix) || isSuffix && strings.HasSuffix(host, suffix)
		anyPort = anyPort || isPrefix && strings.HasPrefix(host+":", prefix)
	}
	switch {
	case bare && anyPort:
		return yes
	case bare || anyPort:
		return unknown
	}
	return no
}

// trimPolicy is a cache transform that keeps only the names of policies that are not CUSTOM.
func trimPolicy(object any) (any, error) {
	full, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	if _, isCustom := guard.AsCustom(full); isCustom {
		return object, nil
	}
	return onlyName(full), nil
}

func onlyName(full *unstructured.Unstructured) *unstructured.Unstructured {
	trimmed := untyped.Empty(full.GroupVersionKind())
	trimmed.SetNamespace(full.GetNamespace())
	trimmed.SetName(full.GetName())
	trimmed.SetResourceVersion(full.GetResourceVersion())
	return trimmed
}
