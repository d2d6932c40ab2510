package trace

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// enter takes the request through the gateway, and again for each redirect that leads to another of the object's
// rules. It reports whether a rule matches, and returns the hops that the request has passed.
func (w *walk) enter(ctx context.Context, own []routes.Route) (passed []hop, found bool) {
	const mostRedirects = 3
	for redirects := 0; w.choose(ctx, own); redirects++ {
		to, next := w.chosen.action().Redirect, w.request
		next.Host, next.Path = cmp.Or(to.Host, next.Host), cmp.Or(to.Path, next.Path)
		follows := to != routes.Redirect{} && slices.ContainsFunc(matching(w.candidates(ctx, own, next)), func(c candidate) bool { return c.host != "" })
		start := len(w.Chain)
		w.gateway = w.runningGatewayOf(ctx, w.chosen)
		w.checkGateway(ctx)
		w.checkLogin(ctx)
		w.checkRoute(ctx, follows)
		if w.chosen.serves() {
			w.checkCompeting(ctx)
			w.checkOrigins(ctx)
		}
		if w.gateway.pod() != nil {
			passed = []hop{w.gatewayHop(ctx)}
			w.checkPolicies(ctx, passed[0])
		}
		if !follows {
			return passed, true
		}
		if redirects == mostRedirects {
			w.broken(stepRoute, "RedirectLoop", http.StatusFound, "Correct the rule, or restore the route that should answer there.", "%s redirects the request again and again", w.chosen.route)
			return passed, true
		}
		// The next request shows these steps again.
		w.Chain = append(w.Chain[:start], slices.DeleteFunc(w.Chain[start:], func(link Link) bool { return link.State == OK && link.Step != stepRoute })...)
		w.request = next
		if to.Scheme != "" || to.Port != 0 {
			w.address = address{cmp.Or(to.Scheme, w.scheme), to.Port}
		}
	}
	return nil, false
}

// stoppedPage returns the URL at which a browser lands in place of a stopped server, or "".
func stoppedPage(own []routes.Route, request match.Request) string {
	for _, route := range own {
		plain, _ := route.Match(request)
		rule, matches := route.Match(request.With("Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document"))
		if matches && rule.Index != plain.Index && route.IsServers() {
			return route.Rules[rule.Index].Redirect.Host + route.Rules[rule.Index].Redirect.Path
		}
	}
	return ""
}
