package reconciler

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// With these reasons the route was not written, so an earlier one may still be in place.
var unwrittenRoute = []string{reason.InvalidRoute, reason.RouteRejected, reason.RouteProtected, reason.Retrying, reason.EnforcementUnknown}

// Routed reports whether requests reach the object's Service, which is possible even if the outcome is not
// Ready. before is the value at the last status write. An empty outcome means that the controller left the
// route unchanged.
func (r *Report) Routed(outcome publish.Outcome, before bool) bool {
	if outcome.State == "" {
		outcome = r.route
	}
	if outcome.State == "" || outcome.State == publish.Ready || outcome.Served == metav1.ConditionTrue {
		return true
	}
	return before && (r.RouteIsSettling() || outcome.Served != metav1.ConditionFalse && slices.Contains(unwrittenRoute, outcome.Reason))
}

// RouteIsSettling reports whether the route is not Ready, but for too short a time to be a Warning.
func (r *Report) RouteIsSettling() bool {
	return slices.ContainsFunc(r.warnings, func(w warning) bool {
		return w.passing && w.Reason == "Route"+string(r.route.State) && w.age() < patience
	})
}
