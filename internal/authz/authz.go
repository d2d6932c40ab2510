// Package authz decides a request by Istio's AuthorizationPolicies, as a gateway, a waypoint, a
// sidecar or ztunnel would. What the caller does not know of the request leaves the decision open.
// It has no client.
package authz

import (
	"slices"
	"strconv"

	securityapi "istio.io/api/security/v1beta1"
	typeapi "istio.io/api/type/v1beta1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Proxy is a place where policies are enforced.
type Proxy struct {
	// Namespace and Labels are those of its pod.
	Namespace string
	Labels    map[string]string
	// Gateway is the name of the Gateway API Gateway that it runs, if any.
	Gateway string
	// ServiceNamespace and Service are set for a waypoint, and name the Service that it stands in for.
	ServiceNamespace, Service string
	// Ztunnel sees connections, and no HTTP.
	Ztunnel bool
	// RootNamespace holds the mesh-wide policies.
	RootNamespace string
}

// Decision is what a proxy does with a request.
type Decision struct {
	Denied bool
	// By has the policy that denies or allows it. It is empty where no ALLOW policy applies, or none matches.
	By *securityv1.AuthorizationPolicy
	// Allows are the ALLOW policies that apply.
	Allows []*securityv1.AuthorizationPolicy
	// DependsOn names the attributes that are not known, and could have it denied after all.
	DependsOn []string
	// Asks are the CUSTOM policies whose provider may be asked.
	Asks []*securityv1.AuthorizationPolicy
	// Providers are those of all CUSTOM policies that apply. By default, Istio takes only one for a proxy.
	Providers []string
}

// Decide takes any policies, and picks those that apply.
func (p Proxy) Decide(policies []*securityv1.AuthorizationPolicy, request Request) Decision {
	var decision Decision
	allowed := no
	for _, policy := range policies {
		if !p.appliesPolicy(policy) {
			continue
		}
		action := policy.Spec.GetAction()
		matches := anyOf(policy.Spec.GetRules(), evaluation{request, p.Ztunnel, action == securityapi.AuthorizationPolicy_ALLOW}.rule)
		switch action {
		case securityapi.AuthorizationPolicy_DENY:
			if matches.isYes() {
				return Decision{Denied: true, By: policy}
			}
			decision.DependsOn = append(decision.DependsOn, matches.dependsOn...)
		case securityapi.AuthorizationPolicy_CUSTOM:
			if name := policy.Spec.GetProvider().GetName(); !slices.Contains(decision.Providers, name) {
				decision.Providers = append(decision.Providers, name)
			}
			if matches.possible {
				decision.Asks = append(decision.Asks, policy)
			}
		case securityapi.AuthorizationPolicy_ALLOW:
			if decision.Allows, allowed = append(decision.Allows, policy), allowed.or(matches); matches.isYes() && decision.By == nil {
				decision.By = policy
			}
		case securityapi.AuthorizationPolicy_AUDIT:
		}
	}
	if len(decision.Allows) > 0 && !allowed.possible {
		return Decision{Denied: true, Allows: decision.Allows}
	}
	decision.DependsOn = slices.Compact(slices.Sorted(slices.Values(append(decision.DependsOn, allowed.dependsOn...))))
	return decision
}

func (p Proxy) appliesPolicy(policy *securityv1.AuthorizationPolicy) bool {
	if dryRun, _ := strconv.ParseBool(policy.Annotations["istio.io/dry-run"]); dryRun {
		return false
	}
	return p.IsIn(ScopeOf(policy.Namespace, &policy.Spec))
}

// Scope is how an object of Istio's chooses its proxies: by targets, or else by namespace and selector.
type Scope struct {
	Namespace string
	Selector  map[string]string
	Targets   []*typeapi.PolicyTargetReference
}

// Scoped is the spec of such an object.
type Scoped interface {
	GetSelector() *typeapi.WorkloadSelector
	GetTargetRef() *typeapi.PolicyTargetReference
	GetTargetRefs() []*typeapi.PolicyTargetReference
}

// ScopeOf reads both spellings of the targets.
func ScopeOf(namespace string, spec Scoped) Scope {
	scope := Scope{namespace, spec.GetSelector().GetMatchLabels(), spec.GetTargetRefs()}
	if single := spec.GetTargetRef(); single != nil {
		scope.Targets = []*typeapi.PolicyTargetReference{single}
	}
	return scope
}

// IsIn reports whether an object with the scope applies to the proxy.
func (p Proxy) IsIn(scope Scope) bool {
	policyNamespace, isWaypoint := scope.Namespace, p.Service != ""
	if len(scope.Targets) == 0 {
		return !isWaypoint && (policyNamespace == p.Namespace || policyNamespace == p.RootNamespace) &&
			labels.SelectorFromValidatedSet(scope.Selector).Matches(labels.Set(p.Labels))
	}
	return slices.ContainsFunc(scope.Targets, func(target *typeapi.PolicyTargetReference) bool {
		switch name := target.GetName(); target.GetKind() {
		case "Gateway":
			return policyNamespace == p.Namespace && name == p.Gateway
		case "GatewayClass":
			return isWaypoint && policyNamespace == p.RootNamespace && name == "istio-waypoint"
		case "Service":
			return policyNamespace == p.ServiceNamespace && name == p.Service
		}
		return false
	})
}
