package meters

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Gauge is computed when it is scraped.
type Gauge struct {
	empty     func() *prometheus.GaugeVec
	reporters sync.Map
}

// Add adds to the series that has these label values.
type Add = func(value float64, labels ...string)

func newGauge(name, help string, labels ...string) *Gauge {
	g := &Gauge{empty: func() *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}}
	metrics.Registry.MustRegister(g)
	return g
}

// Report calls count at each scrape, until ctx ends.
func (g *Gauge) Report(ctx context.Context, count func(Add)) {
	g.reporters.Store(&count, count)
	context.AfterFunc(ctx, func() { g.reporters.Delete(&count) })
}

// Describe is for the registry.
func (g *Gauge) Describe(to chan<- *prometheus.Desc) { g.empty().Describe(to) }

// Collect is for the registry.
func (g *Gauge) Collect(to chan<- prometheus.Metric) {
	sums := g.empty()
	for _, count := range g.reporters.Range {
		count.(func(Add))(func(value float64, labels ...string) { sums.WithLabelValues(labels...).Add(value) }) //nolint:forcetypeassert // as Report stored it
	}
	sums.Collect(to)
}
