package kinds

import (
	"errors"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
)

// countMissing adds to the gauge of the state's cause, if it is a state of absence that is logged too.
func (w *Watch) countMissing(state error, delta float64) {
	if w.options.Unwanted || w.options.Quiet || state == nil || errors.Is(state, errUnchecked) {
		return
	}
	cause := "unknown"
	if unavailable, ok := errors.AsType[*UnavailableError](state); ok && unavailable.Forbidden {
		cause = "forbidden"
	} else if ok {
		cause = "not_served"
	}
	meters.MissingKinds.WithLabelValues(w.kind.Kind, cause).Add(delta)
}
