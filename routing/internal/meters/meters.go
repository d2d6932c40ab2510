// Package meters holds the library's metrics. They are registered with controller-runtime once, so
// any number of publishers and managers can share a process, and their figures add up.
package meters

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	// Routes counts owners by what the last publishing found.
	Routes = newGauge("kubeflow_routing_routes", "Routes on each back end that is on, by their latest outcome.", "owner_kind", "backend", "outcome")

	// MissingKinds counts the watches whose kind is unavailable.
	MissingKinds = newGauge("kubeflow_routing_missing_kinds", "Above zero while a kind that is needed cannot be watched.", "kind", "cause")

	// HeldBack shows a conflict with another writer. The number of writes cannot, since users' edits may
	// cause more of them than a repair that is backing off.
	HeldBack = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "kubeflow_routing_writes_held_back_total", Help: "Writes of a child that were put off because another writer keeps undoing them.",
	}, []string{"kind"})

	writes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "kubeflow_routing_writes_total", Help: "Requests to create, patch or delete a child.",
	}, []string{"kind", "verb", "result"})
)

// CountWrite counts a request by the error that it ended with, and returns that.
func CountWrite(kind, verb string, err error) error {
	result := "error"
	switch {
	case err == nil:
		result = "ok"
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err):
		result = "conflict"
	}
	writes.WithLabelValues(kind, verb, result).Inc()
	return err
}
