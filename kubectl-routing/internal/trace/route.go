package trace

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// checkRoute is told whether the trace follows the rule's redirect.
func (w *walk) checkRoute(ctx context.Context, follows bool) {
	c := w.chosen
	action, why := c.action(), c.Outcome.Reason
	switch {
	case isAboutGateway(why):
		w.broken(stepRoute, why, http.StatusNotFound, remedy(why), "%s is not served", c.route)
		w.preferLaterCause()
	case c.hasBadBackend():
		w.broken(stepRoute, why, http.StatusInternalServerError, remedy(why), "%s", c.Outcome.Message)
		if why == reasonBackendNotFound {
			w.preferLaterCause()
		}
	case c.Outcome.State != publish.Ready:
		w.broken(stepRoute, why, http.StatusNotFound, remedy(why), "%s", c.Outcome.Message)
	case !c.isExportedTo(w.gateway):
		w.broken(stepRoute, "NotExported", http.StatusNotFound, "Add the gateway pods' namespace to its exportTo.", "%s is not exported to namespace %s", c.route, w.gateway.pod().Namespace)
	case len(action.Backends) == 0 && (action.Answer == "" || action.Status >= http.StatusBadRequest):
		w.broken(stepRoute, "NoBackend", cmp.Or(action.Status, http.StatusInternalServerError), "Give the rule a back end.", "Rule %d of %s has no back end", c.rule.Index+1, c.route)
	case len(action.Backends) == 0 && !follows:
		w.unknown(stepRoute, "%s %s, so the trace ends here", c.route, action.Answer)
	default:
		w.step(stepRoute, func(r *Report) string { return w.checkRule(ctx, r) })
	}
	if c.rule.CatchAll && w.request.Path != "/" {
		w.note("The rule that matches takes every path of its host. If %s should have a route of its own, that is missing.", w.request.Path)
	}
	if complaint, complains := w.owner.RouteComplaint(); complains && c.serves() && !c.hasBadBackend() {
		w.note("This route serves, but its owner has the problem %s: %s", complaint.Reason, complaint.Message)
	}
}

func (w *walk) checkRule(ctx context.Context, r *Report) string {
	c := w.chosen
	if c.rule.Assumed != "" {
		r.unknown(stepRoute, "Rule %d of %s matches, but also depends on %s", c.rule.Index+1, c.route, c.rule.Assumed)
	}
	if !isNormal(w.request.Path) {
		r.unknown(stepRoute, "The gateway may normalize the path %s, and then choose another rule", w.request.Path)
	}
	r.unevaluated(stepRoute, fmt.Sprintf("In rule %d of %s", c.rule.Index+1, c.route), c.action().Unevaluated)
	if c.route.Kind == routes.HTTPRoute {
		w.checkTargeted(ctx, r, stepRoute, c.route.Kind, client.ObjectKeyFromObject(c.route))
	}
	return c.route.String() + " " + w.describe(c)
}

// isNormal reports whether a path has no empty, "." or ".." segment and no backslash, however they are escaped.
func isNormal(escaped string) bool {
	plain, err := url.PathUnescape(escaped)
	return err == nil && strings.TrimSuffix(path.Clean(plain), "/") == strings.TrimSuffix(plain, "/") &&
		strings.Count(plain, "/") == strings.Count(escaped, "/") && !strings.Contains(plain, "\\")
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
