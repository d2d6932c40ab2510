package trace

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
)

// policyIndex has a namespace's policies under one label of their selectors, under each Service that they target,
// or else under "". A guarded server has two of its own, so a large profile has thousands.
type policyIndex struct {
	byKey map[string][]*securityv1.AuthorizationPolicy
	err   error
}

func (t *tracer) policiesIn(ctx context.Context, namespace string) policyIndex {
	return remember(t, namespace, func() policyIndex {
		var all securityv1.AuthorizationPolicyList
		index := policyIndex{map[string][]*securityv1.AuthorizationPolicy{}, t.cluster.List(ctx, &all, client.InNamespace(namespace))}
		uses := map[string]int{}
		for _, policy := range all.Items {
			for _, label := range pairsOf(policy.Spec.GetSelector().GetMatchLabels()) {
				uses[label]++
			}
		}
		for _, policy := range all.Items {
			scope, keys := authz.ScopeOf(namespace, &policy.Spec), []string{""}
			switch {
			case len(scope.Targets) == 1 && scope.Targets[0].GetKind() == "Service":
				keys = []string{scope.Targets[0].GetName()}
			case len(scope.Targets) == 0 && len(scope.Selector) > 0:
				keys = pairsOf(scope.Selector)
			}
			rarest := slices.MinFunc(keys, func(a, b string) int { return cmp.Compare(uses[a], uses[b]) })
			index.byKey[rarest] = append(index.byKey[rarest], policy)
		}
		return index
	})
}

func pairsOf(labels map[string]string) (pairs []string) {
	for name, value := range labels {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}

// policiesFor returns all policies that apply to the proxy, and some that do not.
func (t *tracer) policiesFor(ctx context.Context, proxy authz.Proxy) (policies []*securityv1.AuthorizationPolicy, err error) {
	keys := distinct(append(pairsOf(proxy.Labels), "", proxy.Service)...)
	for _, namespace := range namespacesOf(proxy) {
		index := t.policiesIn(ctx, namespace)
		err = cmp.Or(err, index.err)
		for _, key := range keys {
			policies = append(policies, index.byKey[key]...)
		}
	}
	return policies, err
}

func (w *walk) checkPolicies(ctx context.Context, h hop) {
	w.step(stepPolicies, func(r *Report) string {
		saw := w.decide(r, h)
		if !h.proxy.Ztunnel {
			w.checkFilters(ctx, r, h)
		}
		return h.place + ", " + saw
	})
}

// checkFilters names what else an Envoy does with the request.
func (w *walk) checkFilters(ctx context.Context, r *Report, h hop) {
	w.checkExtensions(ctx, r, stepPolicies, h.place, mesh.OnProxies, namespacesOf(h.proxy),
		func(extension mesh.Extension) bool { return h.proxy.IsIn(extension.Scope) })
	if h.place == atGateway {
		return
	}
	checks, err := w.tokenChecksAt(ctx, h.proxy)
	r.unread(stepPolicies, err)
	var names []string
	for _, check := range checks {
		names = append(names, "RequestAuthentication "+client.ObjectKeyFromObject(check).String())
	}
	r.unevaluated(stepPolicies, h.place, names)
}

func (w *walk) decide(r *Report, h hop) string {
	decision, user := h.proxy.Decide(h.policies, h.request), authz.Header(w.UserHeader)
	status := http.StatusForbidden
	if h.proxy.Ztunnel {
		status, decision.Asks = http.StatusServiceUnavailable, nil // it closes the connection, and asks no provider
	}
	w.checkProviders(r, h, decision)
	open := slices.DeleteFunc(slices.Clone(decision.DependsOn), func(attribute string) bool { return attribute == user && h.changed[user] == "" })
	switch {
	case decision.Denied && decision.By != nil:
		r.broken(stepPolicies, "DeniedByPolicy", status, "Narrow or delete it: kubectl edit authorizationpolicy "+decision.By.Name+" --namespace "+decision.By.Namespace,
			"%s, the DENY policy %s matches", h.place, namesOf(decision.By))
	case r.unread(stepPolicies, h.unread):
	case decision.Denied:
		w.reportNotAllowed(r, h, decision, status, h.proxy.Decide(h.policies, h.as(w.UserHeader, authz.Present)).Denied)
	case len(open) > 0:
		r.unknown(stepPolicies, "%s, the answer depends on %s", h.place, shortList(open))
	case len(decision.DependsOn) > 0:
		if users := usersOf(decision.Allows, user); users != "" {
			r.note("The policies name %s. Add --for-user to check someone.", users)
		}
		return "the answer depends on the user"
	case decision.By != nil:
		return fmt.Sprintf("%s allows it", namesOf(decision.By))
	}
	return "no policy restricts it"
}

// checkProviders takes a provider at the gateway for the login, and cannot know the answer of any other.
func (w *walk) checkProviders(r *Report, h hop, decision authz.Decision) {
	for _, policy := range decision.Asks {
		switch name := policy.Spec.GetProvider().GetName(); {
		case w.gateway.istiod.Name != "" && w.gateway.noConfig == nil && w.gateway.Authorizer(name) == nil:
			r.broken(stepPolicies, "UnknownProvider", http.StatusForbidden, "Correct the policy's provider.name, or add the provider to the mesh's extensionProviders.",
				"%s, the CUSTOM policy %s names the provider %q, which the mesh's configuration lacks", h.place, namesOf(policy), name)
		case h.place != atGateway:
			r.unknown(stepPolicies, "%s, the CUSTOM policy %s leaves the answer to its provider", h.place, namesOf(policy))
		case len(decision.Providers) > 1:
			r.unknown(stepPolicies, "%s, CUSTOM policies name the providers %s. By default, Istio then refuses their requests", h.place, shortList(decision.Providers))
		}
	}
}

func (w *walk) reportNotAllowed(r *Report, h hop, decision authz.Decision, status int, forAnyUser bool) {
	policies, caller := namesOf(decision.Allows...), cmp.Or(h.request[authz.Principal], "outside the mesh")
	switch {
	case !forAnyUser:
		r.broken(stepPolicies, "UserNotAllowed", status,
			"Add the user as a contributor of profile "+cmp.Or(h.proxy.ServiceNamespace, h.proxy.Namespace)+". The name must be the value of "+w.UserHeader+" exactly, letter case included.",
			"%s, no policy allows %s. The rules of %s name %s", h.place, w.User, policies, cmp.Or(usersOf(decision.Allows, authz.Header(w.UserHeader)), "no user"))
	case h.plainBecause != "":
		r.broken(stepPolicies, "NoMutualTLS", status, "Change what the message names, so that the request carries the gateway's identity.",
			"%s, no rule of %s allows a request in plain text, and %s", h.place, policies, h.plainBecause)
	case h.proxy.Ztunnel:
		r.broken(stepPolicies, "NobodyAllowed", status, "ztunnel ignores ALLOW rules about users and paths, so the request has to pass a waypoint that the pod admits. See AMBIENT_WAYPOINT in docs/reference/ambient-authorization.md.",
			"%s, no rule of %s allows connections from %s", h.place, policies, caller)
	default:
		r.broken(stepPolicies, "NobodyAllowed", status, "Check that the profile's policies exist, and that they name the identity of this gateway.",
			"%s, no rule of %s allows this request from %s, whoever the user is", h.place, policies, caller)
	}
}

func namesOf(policies ...*securityv1.AuthorizationPolicy) string {
	var names []string
	for _, policy := range policies {
		names = append(names, client.ObjectKeyFromObject(policy).String())
	}
	return shortList(names)
}

func usersOf(policies []*securityv1.AuthorizationPolicy, attribute string) string {
	return shortList(authz.Patterns(policies, attribute, ""))
}
