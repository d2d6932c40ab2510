package activity

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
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
	CauseIdle       Cause = "idle"
	CauseNeverReady Cause = "never_ready"
)

var (
	servers = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "kubeflow_routing_servers", Help: "Servers that are probed for culling, by what the last probe found.",
	}, []string{"kind", "activity"})
	culls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "kubeflow_routing_culls_total", Help: "Servers that the controller stopped.",
	}, []string{"kind", "cause"})
)

// Metrics counts the servers and the culls of one kind.
type Metrics struct {
	kind   string
	mutex  sync.Mutex
	states map[types.NamespacedName]State
}

// NewMetrics starts each series at zero, so that an alert sees the first change.
func NewMetrics(kind string, causes ...Cause) *Metrics {
	for _, state := range []State{Active, Idle, Unknown} {
		servers.WithLabelValues(kind, string(state))
	}
	for _, cause := range causes {
		culls.WithLabelValues(kind, string(cause))
	}
	return &Metrics{kind: kind, states: map[types.NamespacedName]State{}}
}

// Set counts a server in the state, and no longer in its previous one.
func (m *Metrics) Set(server types.NamespacedName, state State) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.remove(server)
	m.states[server] = state
	servers.WithLabelValues(m.kind, string(state)).Inc()
}

// Forget stops counting a server.
func (m *Metrics) Forget(server types.NamespacedName) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.remove(server)
}

// Culled counts a cull.
func (m *Metrics) Culled(cause Cause) { culls.WithLabelValues(m.kind, string(cause)).Inc() }

func (m *Metrics) remove(server types.NamespacedName) {
	if before, counted := m.states[server]; counted {
		delete(m.states, server)
		servers.WithLabelValues(m.kind, string(before)).Dec()
	}
}
