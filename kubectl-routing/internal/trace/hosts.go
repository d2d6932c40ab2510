package trace

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// isDashboard knows the route that Kubeflow's manifests give "/", by the names that its Service has had.
func isDashboard(route routes.Route) bool {
	if route.GetNamespace() != "kubeflow" {
		return false
	}
	rule, matches := route.Match(match.Request{Path: "/"})
	return matches && slices.ContainsFunc(route.Rules[rule.Index].Backends, func(backend routes.Backend) bool {
		return backend.Service.Name == "dashboard" || backend.Service.Name == "centraldashboard"
	})
}

// namedHosts returns the hosts on which a route is served, or none if it takes any.
func (t *tracer) namedHosts(ctx context.Context, route routes.Route) []string {
	for _, c := range t.candidates(ctx, []routes.Route{route}, match.Request{}) {
		if len(c.Hosts) > 0 && !slices.Contains(c.Hosts, "*") {
			return distinct(c.Hosts...)
		}
	}
	return nil
}

// linkedHosts returns those at which a link from the dashboard reaches a route. On a profile's host, the rule for the login names one.
func (t *tracer) linkedHosts(ctx context.Context, route routes.Route) []string {
	if route.ProfileHost() == "" {
		return t.namedHosts(ctx, route)
	}
	if rule, matches := route.Match(match.Request{Path: "/oauth2/"}); matches && route.Rules[rule.Index].Redirect.Host != "" {
		return []string{route.Rules[rule.Index].Redirect.Host}
	}
	return nil
}

// siteHosts returns the dashboard's hosts, as far as anything shows them.
func (t *tracer) siteHosts(ctx context.Context) []string {
	return remember(t, "site", func() []string {
		hosts := t.Hosts
		for _, route := range t.all {
			if hosts == nil && isDashboard(route) {
				hosts = t.namedHosts(ctx, route)
			}
		}
		for _, route := range t.all {
			if hosts == nil && route.IsServers() {
				hosts = t.linkedHosts(ctx, route)
			}
		}
		return hosts
	})
}

// exampleHosts returns the hosts to try a route on. That is only "" if neither it nor the site names any.
func (t *tracer) exampleHosts(ctx context.Context, route routes.Route) (hosts []string) {
	named := t.linkedHosts(ctx, route)
	if len(named) == 0 || len(t.Hosts) > 0 && (isDashboard(route) || route.IsServers()) {
		named = t.siteHosts(ctx)
	}
	if route.ProfileHost() != "" {
		named = append(slices.Clip(named), route.ProfileHost())
	}
	for _, host := range named {
		hosts = append(hosts, strings.Replace(host, "*", "any", 1))
	}
	if len(hosts) == 0 {
		return []string{""}
	}
	return hosts
}

// checkOtherHosts is for a request whose host is not known. Istio hides the routes for "*" on each host that is named.
func (w *walk) checkOtherHosts(ctx context.Context, r *Report) {
	if w.request.Host != "" || !w.gateway.isIstio {
		return
	}
	var named []string
	for _, table := range w.tablesBeside(ctx, w.gateway) {
		named = slices.AppendSeq(named, maps.Keys(table.byHost))
	}
	ingresses, _ := w.ingressesOn(ctx, w.gateway) // checkIngresses reports a failure
	for _, found := range ingresses {
		named = append(named, found.hosts...)
	}
	named = slices.DeleteFunc(named, func(host string) bool { return host == "*" })
	switch {
	case len(named) == 0:
	case w.surveying:
		r.unknown(stepCompeting, "Other routes have these hosts to themselves, so give --host to show that the dashboard's is not one of them: %s", shortList(named))
	default:
		r.note("Other routes have these hosts to themselves, so give the URL if it is on one of them: %s", shortList(named))
	}
}
