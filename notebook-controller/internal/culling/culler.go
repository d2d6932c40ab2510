// Package culling stops idle Notebooks. By default it never stops one whose activity probe fails.
package culling

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

// The manifests' Role names this Lease.
const heartbeatLease = "kubeflow-notebook-culler"

// Culler decides when Notebooks are stopped.
type Culler struct {
	client        client.Client
	events        *events.Writer
	options       Options
	clusterDomain string
	scheduler     *scheduler
	heartbeat     *activity.Heartbeat
	metrics       *activity.Metrics
	counters      counters
}

// New returns a culler, and registers its metrics. Its heartbeat is kept in leases, unless that is nil.
func New(c client.Client, leases coordinationclient.LeaseInterface, writer *events.Writer, options Options, clusterDomain string) (*Culler, error) {
	counters, err := registerMetrics()
	heartbeat := activity.NewHeartbeat(leases, heartbeatLease, options.period)
	metrics := activity.NewMetrics("Notebook", activity.CauseIdle, activity.CauseNeverReady)
	return &Culler{
		client: c, events: writer, options: options, clusterDomain: clusterDomain,
		scheduler: newScheduler(c, options, heartbeat, metrics), heartbeat: heartbeat, metrics: metrics, counters: counters,
	}, err
}

// Start renews the heartbeat Lease only if culling is enabled, so that time with culling disabled never counts
// as idle.
func (c *Culler) Start(ctx context.Context) error {
	if !c.options.enabled {
		return nil
	}
	return c.heartbeat.Start(ctx)
}

// Source requeues a Notebook when an answer of its server calls for a write.
func (c *Culler) Source() source.Source { return c.scheduler.pool }

// Pause ends a Notebook's probes until the next [Culler.Check]. It is for a reconcile that cannot tell what to probe.
func (c *Culler) Pause(notebook types.NamespacedName) { c.scheduler.pause(notebook, false) }

// Forget drops what is known of a Notebook that is gone.
func (c *Culler) Forget(notebook types.NamespacedName) {
	c.scheduler.forget(notebook)
	c.counters.forget(notebook)
}

// Check acts on the latest probe result and keeps the probes going; it never waits for the server. It returns a
// condition for a culled Notebook or while the server's activity is unknown, and otherwise the zero value.
func (c *Culler) Check(ctx context.Context, notebook *v1beta1.Notebook, server Server, report *reconciler.Report) v1.NotebookCondition {
	key := client.ObjectKeyFromObject(notebook)
	idleTime, flaw := c.options.idleTimeFor(notebook.Annotations)
	if c.options.enabled && flaw != "" {
		report.Warn("InvalidIdleTime", flaw)
	}
	stopped := metav1.HasAnnotation(notebook.ObjectMeta, v1.StopAnnotation)
	var outdated []string
	if !stopped {
		outdated = append(outdated, activity.CulledAnnotation)
	}
	if c.options.enabled && (stopped || server.Pod == nil) {
		outdated = append(outdated, activityAnnotations...)
	}
	report.Fail(reasonWriteFailed, c.remove(ctx, notebook, outdated...))

	switch {
	case stopped:
		c.scheduler.forget(key)
		return culledCondition(notebook)
	case server.Pod == nil || server.Pod.DeletionTimestamp != nil || c.stopIfNeverReady(ctx, notebook, server, report) || !c.options.enabled:
		c.scheduler.forget(key)
		return v1.NotebookCondition{}
	}
	c.scheduler.follow(notebook, server.Pod)
	// The pod's own conditions explain an unready server better than a failed request would.
	if (server.Failing || !workload.IsReady(server.Pod)) && !c.options.cullUnknown {
		c.scheduler.pause(key, true)
		return v1.NotebookCondition{}
	}
	if server.Service == nil {
		c.Pause(key) // the Service's name may now be someone else's
		return storedCondition(notebook)
	}
	url, basePath := server.url(c.options, c.clusterDomain), server.BasePath
	news, hasNews := c.scheduler.keepProbing(key, c.options.rule(idleTime), func(ctx context.Context) finding {
		return probe(ctx, url, basePath, c.options.codeServer)
	})
	if !hasNews {
		return storedCondition(notebook)
	}

	last := lastActivity(notebook.Annotations[lastActivityAnnotation], news.lastActive, server.Pod, time.Now())
	if news.idle {
		c.stop(ctx, notebook, activity.CauseIdle, fmt.Sprintf("after an idle time of %s; its last activity was at %s", idleTime, last), report)
		return v1.NotebookCondition{}
	}
	report.Fail(reasonWriteFailed, c.storeActivity(ctx, notebook, news.record, last))
	current := c.options.conditionFor(news.found)
	if current.Message != storedCondition(notebook).Message && current.Message != "" {
		report.Notice(current.Reason, current.Message)
	}
	return current
}

func (c *Culler) stopIfNeverReady(ctx context.Context, notebook *v1beta1.Notebook, server Server, report *reconciler.Report) (stopping bool) {
	if c.options.neverReadyTime == never || server.NeverReadySince.IsZero() {
		return false
	}
	if left := time.Duration(c.options.neverReadyTime) - time.Since(server.NeverReadySince); left > 0 {
		report.RecheckIn(left)
		return false
	}
	c.stop(ctx, notebook, activity.CauseNeverReady, fmt.Sprintf("because its pod did not become ready within %s", c.options.neverReadyTime), report)
	return true
}
