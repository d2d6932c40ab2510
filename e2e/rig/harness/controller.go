package harness

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
)

// Mode is the settings that choose the back ends.
type Mode []string

// The four modes.
var (
	Sidecar = Mode{"USE_ISTIO=true", "USE_GATEWAY_API=false"}
	Ambient = Mode{"USE_ISTIO=false", "USE_GATEWAY_API=true"}
	Both    = Mode{"USE_ISTIO=true", "USE_GATEWAY_API=true"}
	Neither = Mode{"USE_ISTIO=false", "USE_GATEWAY_API=false"}
	Modes   = map[string]Mode{"sidecar": Sidecar, "ambient": Ambient, "both": Both, "neither": Neither}
)

// stillFor is how long nothing must happen before a controller counts as idle.
const stillFor = 600 * time.Millisecond

// Controller is a built controller that runs until its test ends.
type Controller struct {
	*cluster.Controller
	// MayBeForbidden excuses requests that RBAC refused, which otherwise fail the test.
	MayBeForbidden bool
}

// Start runs bin/<name> with more settings, each NAME=value or a --flag.
func Start(t testing.TB, name string, mode Mode, settings ...string) *Controller {
	t.Helper()
	started, err := Cluster.StartController(t.Context(), name, append(mode[:len(mode):len(mode)], settings...)...)
	Must(t, err)
	c := &Controller{Controller: started}
	t.Cleanup(func() {
		Must(t, c.Stop())
		for _, request := range c.Requests(t) {
			if request.Annotations["authorization.k8s.io/decision"] == "forbid" && !c.MayBeForbidden {
				t.Errorf("%s lacks the right to %s", name, request)
			}
		}
		c.CheckLog(t, t.Failed())
	})
	return c
}

// CheckLog fails the test if the controller has had a data race or a panic. With show, it prints the log's end anyway.
func (c *Controller) CheckLog(t testing.TB, show bool) {
	t.Helper()
	log := c.Log()
	if _, race, found := strings.Cut(log, "DATA RACE"); found {
		t.Errorf("%s has a data race:%.8000s", c.User, race)
	} else if show || strings.Contains(log, "panic") {
		t.Errorf("the log of %s ends with:\n%s", c.User, log[max(0, len(log)-4000):])
	}
}

// Requests returns what the API server has recorded of this run.
func (c *Controller) Requests(t testing.TB) []cluster.Request {
	t.Helper()
	all, err := Cluster.Requests()
	Must(t, err)
	var own []cluster.Request
	for _, request := range all {
		if request.User.Username == c.User {
			own = append(own, request)
		}
	}
	return own
}

// Writes waits until the controller is idle, and returns every write of this run in the namespace,
// as the API server counted them.
func (c *Controller) Writes(t testing.TB, namespace string) []cluster.Request {
	t.Helper()
	c.Settle(t)
	var writes []cluster.Request
	for _, request := range c.Requests(t) {
		if request.IsWrite() && request.ObjectRef.Namespace == namespace {
			writes = append(writes, request)
		}
	}
	return writes
}

// Settle returns once the controller has reconciled something, and its queues have then stayed empty.
func (c *Controller) Settle(t testing.TB) {
	t.Helper()
	var reconciles float64
	since := time.Now()
	Eventually(t, func() error {
		metrics := c.Metrics(t)
		total := metrics.Sum("controller_runtime_reconcile_total")
		if busy := metrics.Sum("workqueue_depth") + metrics.Sum("controller_runtime_active_workers"); busy > 0 || total != reconciles || total == 0 {
			reconciles, since = total, time.Now()
		}
		return Expect(time.Since(since) >= stillFor, "%s is not idle after %v reconciles", c.User, total)
	})
}

// CheckPeakMemory fails the test if the controller has ever had more resident memory, its program included.
func (c *Controller) CheckPeakMemory(t testing.TB, limitMiB uint64) {
	t.Helper()
	proc, err := procfs.NewProc(c.PID())
	Must(t, err)
	status, err := proc.NewStatus()
	Must(t, err)
	t.Logf("Peak memory: %d MiB", status.VmHWM>>20)
	// The race detector multiplies it.
	if status.VmHWM>>20 > limitMiB && !strings.Contains(os.Getenv("GOFLAGS"), "-race") {
		t.Errorf("that is over %d MiB", limitMiB)
	}
}

// Metrics maps each series, as in name{label="value"}, to its value.
type Metrics map[string]float64

// Metrics scrapes the controller.
func (c *Controller) Metrics(t testing.TB) Metrics {
	t.Helper()
	answer, err := Do(t.Context(), http.MethodGet, c.MetricsURL+"/metrics", nil, "")
	Must(t, err)
	metrics := Metrics{}
	for line := range strings.Lines(answer.Body) {
		if at := strings.LastIndexByte(line, ' '); at > 0 && line[0] != '#' {
			if metrics[line[:at]], err = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64); err != nil {
				t.Fatal(fmt.Errorf("read the metric %q: %w", line, err))
			}
		}
	}
	return metrics
}

// Sum adds up the series of one metric.
func (m Metrics) Sum(name string) float64 {
	var sum float64
	for series, value := range m {
		if series == name || strings.HasPrefix(series, name+"{") {
			sum += value
		}
	}
	return sum
}
