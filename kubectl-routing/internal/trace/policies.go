package trace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
)

// The places where policies are enforced.
const (
	atGateway  = "At the gateway"
	atWaypoint = "At the waypoint"
	atSidecar  = "At the sidecar"
	atZtunnel  = "At ztunnel"
)

func (w *walk) checkPolicies(ctx context.Context, place string, proxy authz.Proxy, request authz.Request) {
	var policies []*securityv1.AuthorizationPolicy
	var errs []error
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values([]string{proxy.Namespace, proxy.RootNamespace, cmp.Or(proxy.ServiceNamespace, proxy.Namespace)}))) {
		var found securityv1.AuthorizationPolicyList
		errs = append(errs, w.cluster.List(ctx, &found, client.InNamespace(namespace)))
		policies = append(policies, found.Items...)
	}
	decision, user := proxy.Decide(policies, request), authz.Header(w.UserHeader)
	status := http.StatusForbidden
	if proxy.Ztunnel {
		status = http.StatusServiceUnavailable // it closes the connection
	}
	open := slices.DeleteFunc(slices.Clone(decision.DependsOn), func(attribute string) bool { return attribute == user })
	switch {
	case decision.Denied && decision.By != nil:
		w.broken(stepPolicies, "DeniedByPolicy", status, "Narrow or delete it: kubectl edit authorizationpolicy "+decision.By.Name+" --namespace "+decision.By.Namespace,
			"%s, the DENY policy %s matches", place, namesOf(decision.By))
	case w.unread(stepPolicies, errors.Join(errs...)):
	case decision.Denied:
		anyone := maps.Clone(request)
		delete(anyone, user)
		w.reportNotAllowed(place, proxy, request, decision, status, proxy.Decide(policies, anyone).Denied)
	case len(open) > 0:
		w.unknown(stepPolicies, "%s, the answer depends on %s", place, shortList(open))
	case len(decision.Asks) > 0 && place != atGateway:
		w.unknown(stepPolicies, "%s, the CUSTOM policy %s leaves the answer to its provider", place, namesOf(decision.Asks...))
	case len(decision.DependsOn) > 0:
		w.ok(stepPolicies, "%s, the answer depends on the user", place)
		if users := usersOf(decision.Allows, user); users != "" {
			w.note("The policies name %s. Add --for-user to check someone.", users)
		}
	case decision.By != nil:
		w.ok(stepPolicies, "%s, %s allows it", place, namesOf(decision.By))
	default:
		w.ok(stepPolicies, "%s, no policy restricts it", place)
	}
	if place == atGateway && len(decision.Asks) > 0 {
		w.note("The user is taken to have passed the login, which the CUSTOM policy %s leaves to its provider.", namesOf(decision.Asks...))
	}
}

func (w *walk) reportNotAllowed(place string, proxy authz.Proxy, request authz.Request, decision authz.Decision, status int, forAnyUser bool) {
	policies, caller := namesOf(decision.Allows...), cmp.Or(request[authz.Principal], "outside the mesh")
	switch {
	case !forAnyUser:
		w.broken(stepPolicies, "UserNotAllowed", status,
			"Add the user as a contributor of profile "+cmp.Or(proxy.ServiceNamespace, proxy.Namespace)+". The name must be the value of "+w.UserHeader+" exactly, letter case included.",
			"%s, no policy allows %s. The rules of %s name %s", place, w.User, policies, cmp.Or(usersOf(decision.Allows, authz.Header(w.UserHeader)), "no user"))
	case proxy.Ztunnel:
		w.broken(stepPolicies, "NobodyAllowed", status, "ztunnel ignores ALLOW rules about users and paths, so the request has to pass a waypoint that the pod admits. See AMBIENT_WAYPOINT in docs/reference/ambient-authorization.md.",
			"%s, no rule of %s allows connections from %s", place, policies, caller)
	default:
		w.broken(stepPolicies, "NobodyAllowed", status, "Check that the profile's policies exist, and that they name the identity of this gateway.",
			"%s, no rule of %s allows this request from %s, whoever the user is", place, policies, caller)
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
	var users []string
	for _, policy := range policies {
		for _, rule := range policy.Spec.GetRules() {
			for _, condition := range rule.GetWhen() {
				if strings.EqualFold(condition.GetKey(), attribute) {
					users = append(users, condition.GetValues()...)
				}
			}
		}
	}
	return shortList(users)
}
