package culling

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

type counters struct {
	total *prometheus.CounterVec
	last  *prometheus.GaugeVec
}

func newCounters() counters {
	byNotebook := []string{"namespace", "name"}
	return counters{
		total: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "notebook_culling_total", Help: "Times that a Notebook was culled."}, byNotebook),
		last:  prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "last_notebook_culling_timestamp_seconds", Help: "When a Notebook was last culled."}, byNotebook),
	}
}

func (c counters) register() error {
	return errors.Join(metrics.Registry.Register(c.total), metrics.Registry.Register(c.last))
}

func (c counters) count(notebook types.NamespacedName) {
	c.total.WithLabelValues(notebook.Namespace, notebook.Name).Inc()
	c.last.WithLabelValues(notebook.Namespace, notebook.Name).SetToCurrentTime()
}

func (c counters) forget(notebook types.NamespacedName) {
	c.total.DeleteLabelValues(notebook.Namespace, notebook.Name)
	c.last.DeleteLabelValues(notebook.Namespace, notebook.Name)
}
