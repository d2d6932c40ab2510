package trace

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

const reasonLoginDown = "LoginDown"

// checkLogin looks at the servers that a login at Istio's gateway needs, and at what sets the user's header.
func (w *walk) checkLogin(ctx context.Context) {
	if w.gateway.pod() == nil {
		return
	}
	w.step(stepLogin, func(r *Report) string {
		entry := w.gatewayHop(ctx)
		var parts, withoutToken []string
		var setsUser bool
		for _, policy := range entry.proxy.Decide(entry.policies, entry.request).Asks {
			name := policy.Spec.GetProvider().GetName()
			if provider := w.gateway.Authorizer(name); provider != nil {
				r.include(w.once("provider"+w.gateway.name+name, func(r *Report) { w.checkProvider(ctx, r, name, provider) }))
				r.note("The user is taken to have passed the login, which the CUSTOM policy %s leaves to its provider.", namesOf(policy))
				parts = append(parts, "the provider "+name)
				setsUser = setsUser || provider.Forwards(w.UserHeader)
				if !provider.Forwards("Authorization") {
					withoutToken = append(withoutToken, name)
				}
			}
		}
		tokenChecks, err := w.tokenChecksAt(ctx, entry.proxy)
		r.unread(stepLogin, err)
		if len(tokenChecks) > 0 && !setsUser && len(parts) > 0 && len(withoutToken) == len(parts) {
			r.unknown(stepLogin, "A browser may have no token, since nothing shows that the provider %s passes authorization on. "+
				"An HTTP provider lists it in headersToUpstreamOnAllow, and a gRPC provider decides for each request", shortList(withoutToken))
		}
		for _, check := range tokenChecks {
			name := "RequestAuthentication " + client.ObjectKeyFromObject(check).String()
			parts = append(parts, name)
			for _, rule := range check.Spec.GetJwtRules() {
				if !w.isVouchedFor(ctx, check) {
					r.unevaluated(stepLogin, "In "+name, mesh.UnevaluatedInTokenRule(rule))
				}
				if rule.GetJwks() == "" {
					w.checkKeyServer(ctx, r, rule.GetIssuer(), cmp.Or(rule.GetJwksUri(), rule.GetIssuer()))
				}
				for _, output := range rule.GetOutputClaimToHeaders() {
					setsUser = setsUser || strings.EqualFold(output.GetHeader(), w.UserHeader)
				}
			}
		}
		if err == nil && !setsUser && w.chosen.route.IsServers() {
			r.unknown(stepLogin, "Nothing at the gateway sets %s. Unless a proxy before it does, a visitor can claim to be any user", w.UserHeader)
		}
		if len(parts) == 0 {
			return ""
		}
		return "By " + shortList(parts)
	})
}

// checkProvider follows the gateway's own request to the provider, as any other to a back end.
func (w *walk) checkProvider(ctx context.Context, r *Report, name string, provider *mesh.Authorizer) {
	host := provider.Service[strings.Index(provider.Service, "/")+1:] // a namespace may come first
	inner := &walk{tracer: w.tracer, Report: &Report{}, gateway: w.gateway, request: match.Request{Method: w.request.Method}}
	inner.chosen.route.Rules = []routes.Rule{{}}
	inner.checkBackend(ctx, routes.Destination(host, uint32(provider.Port), w.gateway.RootNamespace), nil)
	if cause := inner.conclude().Cause; cause != nil {
		r.broken(stepLogin, reasonLoginDown, http.StatusForbidden, cause.Fix, "The gateway cannot ask the provider %s. %s", name, cause.Message)
		return
	}
	for _, link := range inner.Chain {
		if link.State == Unknown {
			link.Step, link.Message = stepLogin, fmt.Sprintf("On the way to the provider %s: %s", name, link.Message)
			r.add(link)
		}
	}
}

// isInCluster reports whether a URL's host is that of a Service: "dex.auth" is and "example.com" is not,
// since only the namespace auth exists.
func (w *walk) isInCluster(ctx context.Context, url string, service client.ObjectKey) bool {
	if service.Name == "" {
		return false
	}
	err := w.cluster.Get(ctx, client.ObjectKey{Name: service.Namespace}, &corev1.Namespace{})
	return !read.Absent(err) || strings.Contains(url, ".svc")
}

// checkKeyServer can only look at one that runs in the cluster.
func (w *walk) checkKeyServer(ctx context.Context, r *Report, issuer, keysURL string) {
	const outside = "The issuer %s is outside the cluster, and is taken to work."
	key, port := mesh.ServiceOfURL(keysURL, w.gateway.RootNamespace)
	if !w.isInCluster(ctx, keysURL, key) {
		r.note(outside, issuer)
		return
	}
	service := &corev1.Service{}
	err := w.cluster.Get(ctx, key, service)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		r.note(outside, issuer)
		return
	}
	if !read.Absent(err) && r.unread(stepLogin, err) {
		return
	}
	var ready []string
	if i := slices.IndexFunc(service.Spec.Ports, func(found corev1.ServicePort) bool { return found.Port == port }); i >= 0 {
		ready, err = w.readyEndpoints(ctx, key, &service.Spec.Ports[i])
		if r.unread(stepLogin, err) {
			return
		}
	}
	if len(ready) == 0 {
		r.broken(stepLogin, reasonLoginDown, http.StatusUnauthorized, "Start its pods, or correct the RequestAuthentication's issuer or jwksUri.",
			"Service %s has the keys of the issuer %s, and has no ready endpoint for port %d", key, issuer, port)
	}
}

func (t *tracer) tokenChecksAt(ctx context.Context, proxy authz.Proxy) (found []*securityv1.RequestAuthentication, err error) {
	for _, namespace := range namespacesOf(proxy) {
		var all securityv1.RequestAuthenticationList
		err = cmp.Or(err, t.cluster.List(ctx, &all, client.InNamespace(namespace)))
		for _, check := range all.Items {
			if proxy.IsIn(authz.ScopeOf(check.Namespace, &check.Spec)) {
				found = append(found, check)
			}
		}
	}
	return found, err
}
