package ambient

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	securityv1 "istio.io/api/security/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

// This file models how Istio's three kinds of proxy apply policies. It reads them through Istio's own
// types, and shares no logic with the package.

type request struct{ principal, user, method, path, port string }

type meshPolicy struct {
	namespace string
	*securityv1.AuthorizationPolicy
}

type mesh []meshPolicy

func meshOf(t *testing.T, policies ...policy) mesh {
	var m mesh
	for _, p := range policies {
		if p.Unstructured == nil || p.GetAnnotations()["istio.io/dry-run"] == "true" {
			continue
		}
		text, err := json.Marshal(p.Object["spec"])
		testbed.Must(t, err)
		typed := meshPolicy{p.GetNamespace(), &securityv1.AuthorizationPolicy{}}
		testbed.Must(t, typed.UnmarshalJSON(text))
		m = append(m, typed)
	}
	return m
}

func (m mesh) where(applies func(meshPolicy) bool) mesh {
	return slices.DeleteFunc(slices.Clone(m), func(p meshPolicy) bool { return !applies(p) })
}

func (m mesh) ofPod(podLabels labels.Set) mesh {
	return m.where(func(p meshPolicy) bool {
		return (p.namespace == "team" || p.namespace == "istio-system") && len(p.TargetRefs) == 0 &&
			labels.SelectorFromSet(p.Selector.GetMatchLabels()).Matches(podLabels)
	})
}

func (m mesh) sidecarAllows(podLabels labels.Set, r request) bool {
	return m.ofPod(podLabels).allows(func(_ meshPolicy, rule *securityv1.Rule) bool { return ruleMatches(rule, r, false) })
}

// ztunnel drops an ALLOW rule with HTTP attributes, strips them from a DENY rule and ignores CUSTOM.
func (m mesh) ztunnelAllows(podLabels labels.Set, r request) bool {
	return m.ofPod(podLabels).allows(func(p meshPolicy, rule *securityv1.Rule) bool {
		return p.Action.String() != "CUSTOM" && (p.Action.String() == "DENY" || !hasHTTP(rule)) && ruleMatches(rule, r, true)
	})
}

func (m mesh) waypointAllows(home, service string, r request) bool {
	return m.where(func(p meshPolicy) bool {
		for _, ref := range p.TargetRefs {
			if ref.Kind == "Service" && ref.Name == service && p.namespace == "team" || ref.Kind == "Gateway" && ref.Name == "waypoint" && p.namespace == home {
				return true
			}
		}
		return false
	}).allows(func(_ meshPolicy, rule *securityv1.Rule) bool { return ruleMatches(rule, r, false) })
}

// allows takes an external authorizer to refuse whatever it is asked about.
func (m mesh) allows(matches func(meshPolicy, *securityv1.Rule) bool) bool {
	var anyAllow, allowed bool
	for _, p := range m {
		matched := slices.ContainsFunc(p.Rules, func(rule *securityv1.Rule) bool { return matches(p, rule) })
		switch p.Action.String() {
		case "ALLOW":
			anyAllow, allowed = true, allowed || matched
		case "DENY", "CUSTOM":
			if matched {
				return false
			}
		}
	}
	return allowed || !anyAllow
}

func ruleMatches(rule *securityv1.Rule, r request, ignoreHTTP bool) bool {
	namespace := ""
	if parts := strings.Split(r.principal, "/"); len(parts) > 2 {
		namespace = parts[2]
	}
	from := len(rule.From) == 0 || slices.ContainsFunc(rule.From, func(f *securityv1.Rule_From) bool {
		return within(r.principal, f.Source.Principals, f.Source.NotPrincipals) && within(namespace, f.Source.Namespaces, f.Source.NotNamespaces)
	})
	to := len(rule.To) == 0 || slices.ContainsFunc(rule.To, func(t *securityv1.Rule_To) bool {
		o := t.Operation
		return within(r.port, o.Ports, o.NotPorts) && (ignoreHTTP || within(r.method, o.Methods, o.NotMethods) && within(r.path, o.Paths, o.NotPaths))
	})
	attributes := map[string]string{"source.namespace": namespace, "destination.port": r.port, "request.headers[kubeflow-userid]": r.user}
	return from && to && !slices.ContainsFunc(rule.When, func(c *securityv1.Condition) bool {
		return (!ignoreHTTP || !strings.HasPrefix(c.Key, "request.")) && !within(attributes[c.Key], c.Values, c.NotValues)
	})
}

func hasHTTP(rule *securityv1.Rule) bool {
	return slices.ContainsFunc(rule.When, func(c *securityv1.Condition) bool { return strings.HasPrefix(c.Key, "request.") }) ||
		slices.ContainsFunc(rule.To, func(t *securityv1.Rule_To) bool {
			return len(t.Operation.Methods)+len(t.Operation.NotMethods)+len(t.Operation.Paths)+len(t.Operation.NotPaths) > 0
		})
}

func within(value string, only, except []string) bool {
	matches := func(pattern string) bool {
		return value != "" && (pattern == value ||
			strings.HasPrefix(pattern, "*") && strings.HasSuffix(value, pattern[1:]) ||
			strings.HasSuffix(pattern, "*") && strings.HasPrefix(value, pattern[:len(pattern)-1]))
	}
	return (len(only) == 0 || slices.ContainsFunc(only, matches)) && !slices.ContainsFunc(except, matches)
}
