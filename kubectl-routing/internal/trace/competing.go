package trace

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// checkCompeting looks at what else is served on the same listeners.
func (w *walk) checkCompeting(ctx context.Context) {
	w.step(stepCompeting, func(r *Report) string {
		saw := w.checkRivals(ctx, r)
		r.include(w.once("hosts"+w.gateway.name+" "+w.request.Host+" "+w.chosen.host, func(r *Report) {
			w.checkIngresses(ctx, r)
			w.checkOtherHosts(ctx, r)
			w.checkExtensions(ctx, r, stepCompeting, "On the same host", mesh.OnHosts, []string{""}, func(route mesh.Extension) bool {
				_, namesHost := match.Host(route.Hosts, w.request.Host)
				return namesHost || route.Kind == "IngressRoute" && w.gateway.vendor == traefikVendor
			})
		}))
		w.checkTraefikNames(ctx, r)
		r.unread(stepCompeting, w.hidden)
		return saw
	})
}

func (w *walk) checkRivals(ctx context.Context, r *Report) string {
	ours := w.chosen
	isRival := func(c *candidate) bool { return ours.sharesPort(c) && c.route.GetUID() != ours.route.GetUID() }
	var rivals []candidate
	var hider *candidate
	for _, table := range w.tablesBeside(ctx, w.gateway) {
		rivals = append(rivals, slices.DeleteFunc(table.matching(w.request), func(c candidate) bool { return !isRival(&c) })...)
		for _, host := range table.hostsFor(w.request.Host) {
			named := table.byHost[host]
			if i := slices.IndexFunc(named, isRival); i >= 0 && named[i].specificity() > ours.specificity() {
				hider = named[i]
			}
		}
	}
	slices.SortStableFunc(rivals, precedence)
	var names []string
	for _, rival := range rivals {
		if precedence(rival, ours) < 0 {
			return w.judgeWinner(r, rival)
		}
		names = append(names, rival.route.String())
	}
	if w.gateway.isIstio && hider != nil {
		r.broken(stepCompeting, reasonHostTaken, http.StatusNotFound, "Give both routes the same hosts. Ours come from ROUTE_HOSTS.",
			"%s names the host %s, and Istio then ignores the routes for %s there", hider.route, hider.host, ours.host)
	}
	if len(names) > 0 {
		return "It wins over " + shortList(names)
	}
	return "No other route matches"
}

const reasonHostTaken = "HostTaken"

func (w *walk) judgeWinner(r *Report, winner candidate) string {
	fix := "Narrow or delete it. Of two HTTPRoutes the closer match wins, and then the older."
	if winner.route.Kind == routes.VirtualService {
		fix = "Narrow or delete it. Of two VirtualServices the older wins, even with a shorter prefix."
	}
	if winner.specificity() > w.chosen.specificity() {
		fix = "Narrow or delete it, or give both routes the same hosts. It wins because it names the host " + winner.host + "."
	}
	switch {
	case winner.rule.Assumed != "":
		r.unknown(stepCompeting, "%s comes first, and may take the request, depending on %s", winner.route, winner.rule.Assumed)
	case !doTheSame(winner, w.chosen):
		r.broken(stepCompeting, "Shadowed", 0, fix, "%s takes the request first, and %s", winner.route, w.describe(winner))
	}
	return winner.route.String() + " comes first, and does the same"
}

// doTheSame reports whether following one rule also tells what becomes of a request that the other takes.
func doTheSame(a, b candidate) bool {
	x, y := a.action(), b.action()
	sameBackend := func(x, y routes.Backend) bool {
		// An HTTPRoute spells out no domain.
		if x.Domain == "" || y.Domain == "" {
			x.Domain, y.Domain = "", ""
		}
		return x == y
	}
	return (len(x.Backends) > 0 || x.Redirect != routes.Redirect{}) && x.Redirect == y.Redirect && slices.EqualFunc(x.Backends, y.Backends, sameBackend) &&
		a.rule.Path == b.rule.Path && a.rule.Host == b.rule.Host && maps.Equal(x.Headers, y.Headers) && slices.Equal(x.Unevaluated, y.Unevaluated)
}
