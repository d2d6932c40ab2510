package trace

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func (w *walk) checkRoute(ctx context.Context, c candidate, e runningGateway) {
	action, why := c.action(), c.Outcome.Reason
	switch {
	case isAboutGateway(why):
		w.broken(stepRoute, why, http.StatusNotFound, remedy(why), "%s is not served", c.route)
		w.preferLaterCause()
	case c.hasBadBackend():
		if w.broken(stepRoute, why, http.StatusInternalServerError, remedy(why), "%s", c.Outcome.Message); why == reasonBackendNotFound {
			w.preferLaterCause()
		}
	case c.Outcome.State != publish.Ready:
		w.broken(stepRoute, why, http.StatusNotFound, remedy(why), "%s", c.Outcome.Message)
	case !isExported(c, e):
		w.broken(stepRoute, "NotExported", http.StatusNotFound, "Add the gateway pods' namespace to its exportTo.", "%s is not exported to namespace %s", c.route, e.pod().Namespace)
	case len(action.Backends) == 0 && action.Answer == "":
		w.broken(stepRoute, "NoBackend", http.StatusInternalServerError, "Give the rule a back end.", "Rule %d of %s has no back end", c.rule.Index+1, c.route)
	case c.rule.Assumed != "":
		w.unknown(stepRoute, "Rule %d of %s matches, but also depends on %s", c.rule.Index+1, c.route, c.rule.Assumed)
	default:
		w.ok(stepRoute, "%s %s", c.route, w.describe(c))
	}
	if c.rule.CatchAll && w.request.Path != "/" {
		w.note("The rule that matches takes every path of its host. If %s should have a route of its own, that is missing.", w.request.Path)
	}
	if complaint, complains := w.routeComplaint(ctx); complains && c.serves() && !c.hasBadBackend() {
		w.note("This route serves, but its owner has the problem %s: %s", complaint.Reason, complaint.Message)
	}
}

func (w *walk) describe(c candidate) string {
	var targets []string
	for _, backend := range c.action().Backends {
		targets = append(targets, cmp.Or(backend.Other, strings.TrimSuffix(fmt.Sprintf("%s:%d", backend.Service.Name, backend.Port), ":0")))
	}
	if len(targets) == 0 {
		return c.action().Answer
	}
	text := "forwards to " + shortList(targets)
	if c.rule.Path != w.request.Path {
		text += " as " + c.rule.Path
	}
	return text
}

func isExported(c candidate, e runningGateway) bool {
	service, isIstio := c.route.Object.(*istiov1.VirtualService)
	if !isIstio || e.pod() == nil || len(service.Spec.GetExportTo()) == 0 {
		return true
	}
	return slices.ContainsFunc(service.Spec.GetExportTo(), func(to string) bool {
		return to == "*" || to == e.pod().Namespace || to == "." && service.Namespace == e.pod().Namespace
	})
}

// checkCompeting looks at the other routes on the same listeners.
func (w *walk) checkCompeting(ctx context.Context, ours candidate, e runningGateway) {
	var rivals []candidate
	var otherHosts []string
	for _, c := range w.candidates(ctx, w.all, w.request) {
		sharesPort := len(ours.Ports) == 0 || slices.ContainsFunc(c.Ports, func(port int) bool { return slices.Contains(ours.Ports, port) })
		switch {
		case c.route.GetUID() == ours.route.GetUID() || !sharesPort || !e.is(w.runningGatewayOf(ctx, c)) || !isExported(c, e):
		case c.serves():
			rivals = append(rivals, c)
		case w.request.Host == "" && e.isIstio && c.Outcome.State == publish.Ready:
			otherHosts = append(otherHosts, c.Hosts...)
		}
	}
	if len(otherHosts) > 0 {
		w.note("Other routes have these hosts to themselves, so give the URL if it is on one of them: %s", shortList(otherHosts))
	}
	slices.SortStableFunc(rivals, precedence)
	matches := matching(rivals)
	switch {
	case len(matches) > 0 && precedence(matches[0], ours) < 0:
		w.reportWinner(matches[0], ours)
	case e.isIstio && len(rivals) > 0 && rivals[0].specificity() > ours.specificity():
		w.broken(stepCompeting, "HostTaken", http.StatusNotFound, "Give both routes the same hosts. Ours come from ROUTE_HOSTS.",
			"%s names the host %s, and Istio then ignores the routes for %s there", rivals[0].route, rivals[0].host, ours.host)
	case w.unread(stepCompeting, w.hidden):
	case len(matches) > 0:
		var names []string
		for _, c := range matches {
			names = append(names, c.route.String())
		}
		w.ok(stepCompeting, "It wins over %s", shortList(names))
	default:
		w.ok(stepCompeting, "No other route matches")
	}
}

func (w *walk) reportWinner(winner, ours candidate) {
	fix := "Narrow or delete it. Of two HTTPRoutes the closer match wins, and then the older."
	if winner.route.Kind == routes.VirtualService {
		fix = "Narrow or delete it. Of two VirtualServices the older wins, even with a shorter prefix."
	}
	if winner.specificity() > ours.specificity() {
		fix = "Narrow or delete it, or give both routes the same hosts. It wins because it names the host " + winner.host + "."
	}
	switch {
	case winner.rule.Assumed != "":
		w.unknown(stepCompeting, "%s comes first, and may take the request, depending on %s", winner.route, winner.rule.Assumed)
	case slices.Equal(winner.action().Backends, ours.action().Backends) && winner.rule.Path == ours.rule.Path && len(ours.action().Backends) > 0:
		w.ok(stepCompeting, "%s comes first, and does the same", winner.route)
	default:
		w.broken(stepCompeting, "Shadowed", 0, fix, "%s takes the request first, and %s", winner.route, w.describe(winner))
	}
}
