package reconciler

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// With these reasons the route was not written, so an earlier one is still in place.
var unwrittenRoute = []string{reason.InvalidRoute, reason.RouteRejected, reason.Retrying}

// Routed reports whether requests reach the object's Service, which is possible even if the outcome is not
// Ready. before is the value at the last status write. An empty outcome means that the controller left the
// route unchanged.
func (r *Report) Routed(outcome publish.Outcome, before bool) bool {
	if outcome.State == "" {
		outcome = r.route
	}
	// A VirtualService needs nobody's acceptance, and a superseded route serves until its successor does.
	serving := func(object publish.Object) bool { return object.Superseded || object.Kind == "VirtualService" }
	// A protected route is an existing one that is left as it is.
	return outcome.State == "" || outcome.State == publish.Ready || outcome.Reason == reason.RouteProtected || slices.ContainsFunc(outcome.Objects, serving) ||
		before && (r.RouteIsSettling() || slices.Contains(unwrittenRoute, outcome.Reason))
}

// RouteIsSettling reports whether the route is not Ready, but for too short a time to be a Warning.
func (r *Report) RouteIsSettling() bool {
	return slices.ContainsFunc(r.warnings, func(w warning) bool {
		return w.passing && w.Reason == "Route"+string(r.route.State) && time.Since(cmp.Or(r.before.since[w.Reason], time.Now())) < patience
	})
}
