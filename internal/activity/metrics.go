package activity

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// State is what a server's last probe found.
type State string

// The values of the label activity.
const (
	Active  State = "active"
	Idle    State = "idle"
	Unknown State = "unknown"
)

// Cause is why a server was culled.
type Cause string

// The values of the label cause.
const (
	CauseIdle        Cause = "idle"
	CauseNeverReady  Cause = "never_ready"
	CauseRunningTime Cause = "running_time"
)

var serversDesc = prometheus.NewDesc("kubeflow_routing_servers", "Servers that are probed for culling, by what the last probe found.", []string{"kind", "activity"}, nil)

var culls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "kubeflow_routing_culls_total", Help: "Servers that the controller stopped.",
}, []string{"kind", "cause"})

// RegisterMetrics starts each series at zero, so that an alert sees the first change.
func (s *Scheduler) RegisterMetrics(causes ...Cause) error {
	for _, cause := range causes {
		culls.WithLabelValues(s.kind, string(cause))
	}
	return metrics.Registry.Register(prometheus.CollectorFunc(s.collect))
}

// CountCull counts a server that was stopped.
func (s *Scheduler) CountCull(cause Cause) { culls.WithLabelValues(s.kind, string(cause)).Inc() }

func (s *Scheduler) collect(gauges chan<- prometheus.Metric) {
	for state, count := range s.countStates() {
		gauges <- prometheus.MustNewConstMetric(serversDesc, prometheus.GaugeValue, count, s.kind, string(state))
	}
}

func (s *Scheduler) countStates() map[State]float64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	counts := map[State]float64{Active: 0, Idle: 0, Unknown: 0}
	for _, followed := range s.servers {
		if followed.probe != nil && followed.state != "" {
			counts[followed.state]++
		}
	}
	return counts
}
