package notebook

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const scrapeTimeout = 2 * time.Second

type counters struct {
	created, failed *prometheus.CounterVec
}

func registerMetrics(mgr manager.Manager) (counters, error) {
	byNamespace := []string{"namespace"}
	c := counters{
		created: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "notebook_create_total", Help: "Attempts to create a Notebook's StatefulSet."}, byNamespace),
		failed:  prometheus.NewCounterVec(prometheus.CounterOpts{Name: "notebook_create_failed_total", Help: "Those attempts that failed."}, byNamespace),
	}
	running := runningGauge{mgr, prometheus.NewDesc("notebook_running", "Notebooks that are ready and not stopped.", byNamespace, nil)}
	return c, errors.Join(metrics.Registry.Register(c.created), metrics.Registry.Register(c.failed), metrics.Registry.Register(running))
}

func (c counters) countCreation(namespace string, running workload.Running) {
	if running.Created || running.CreateFailed {
		c.created.WithLabelValues(namespace).Inc()
	}
	if running.CreateFailed {
		c.failed.WithLabelValues(namespace).Inc()
	}
}

// runningGauge counts at each scrape, so an emptied namespace leaves no series behind.
type runningGauge struct {
	mgr         manager.Manager
	description *prometheus.Desc
}

func (g runningGauge) Describe(out chan<- *prometheus.Desc) { out <- g.description }

func (g runningGauge) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	var notebooks v1beta1.NotebookList
	if !host.Leads(g.mgr) || g.mgr.GetCache().List(ctx, &notebooks, client.UnsafeDisableDeepCopy) != nil {
		return // a standby would count each Notebook a second time
	}
	running := map[string]float64{}
	for i := range notebooks.Items {
		if notebook := &notebooks.Items[i]; notebook.Status.ReadyReplicas > 0 && !isStopped(notebook) {
			running[notebook.Namespace]++
		}
	}
	for namespace, count := range running {
		out <- prometheus.MustNewConstMetric(g.description, prometheus.GaugeValue, count, namespace)
	}
}
