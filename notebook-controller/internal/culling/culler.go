// Package culling stops idle Notebooks. By default it never stops one whose activity probe fails.
package culling

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

// The manifests' Role names this Lease.
const ledgerLease = "kubeflow-notebook-culler"

// Recorder writes Events.
type Recorder interface {
	Record(ctx context.Context, about client.Object, note events.Note, at time.Time) error
}

// Culler decides when Notebooks are stopped.
type Culler struct {
	client    client.Writer
	events    Recorder
	options   Options
	probeOf   func(Server) activity.Probe
	scheduler *activity.Scheduler
	ledger    *activity.Ledger
	counters  counters
}

// New returns a culler. It keeps the proofs of its counts in leases, unless that is nil.
func New(c client.Writer, leases coordinationclient.LeaseInterface, recorder Recorder, options Options, clusterDomain string) *Culler {
	scheduler := activity.NewScheduler("Notebook", options.wall)
	return &Culler{
		client: c, events: recorder, options: options, counters: newCounters(),
		scheduler: scheduler, ledger: activity.NewLedger(scheduler, leases, ledgerLease, options.period),
		probeOf: func(server Server) activity.Probe {
			jupyter := options.jupyter(server.BasePath)
			jupyter.Server = server.url(options, clusterDomain)
			return jupyter.Probe
		},
	}
}

// RegisterMetrics adds the culler's metrics to the manager's.
func (c *Culler) RegisterMetrics() error {
	return errors.Join(c.counters.register(), c.scheduler.RegisterMetrics(activity.CauseIdle, activity.CauseNeverReady, activity.CauseRunningTime))
}

// Start renews the Lease only if culling is enabled, so that time with culling disabled never counts as idle.
func (c *Culler) Start(ctx context.Context) error {
	if !c.options.enabled {
		return nil
	}
	return c.ledger.Start(ctx)
}

// Source requeues a Notebook when an answer of its server calls for a write.
func (c *Culler) Source() source.Source { return c.scheduler }

// Pause ends a Notebook's probes until the next [Culler.Check]. It is for a reconcile that cannot tell what to probe.
func (c *Culler) Pause(notebook types.NamespacedName) { c.scheduler.Pause(notebook) }

// Forget drops what is known of a Notebook that is gone.
func (c *Culler) Forget(notebook types.NamespacedName) {
	c.scheduler.Forget(notebook)
	c.counters.forget(notebook)
}

// Check acts on the latest probe result and keeps the probes going; it never waits for the server. It returns
// the culler's conditions, among which may be zero values.
func (c *Culler) Check(ctx context.Context, notebook *v1beta1.Notebook, server Server, report *reconciler.Report) []v1.NotebookCondition {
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

	if stopped {
		c.scheduler.Forget(key)
		return []v1.NotebookCondition{culledCondition(notebook)}
	}
	if server.Pod == nil || server.Pod.DeletionTimestamp != nil || c.stopIfNeverReady(ctx, notebook, server, report) {
		c.scheduler.Forget(key)
		return nil
	}
	deadline, stopping := c.limitRunningTime(ctx, notebook, server, report)
	if stopping || !c.options.enabled {
		c.scheduler.Forget(key)
		return []v1.NotebookCondition{deadline}
	}
	return []v1.NotebookCondition{deadline, c.stopIfIdle(ctx, notebook, server, idleTime, report)}
}

// stopIfIdle returns a condition while the server's activity is unknown.
func (c *Culler) stopIfIdle(ctx context.Context, notebook *v1beta1.Notebook, server Server, idleTime limit, report *reconciler.Report) v1.NotebookCondition {
	key, rule := client.ObjectKeyFromObject(notebook), c.options.rule(idleTime, server)
	target := activity.Target{
		Run: activity.RunOf(server.Pod), Rule: rule,
		// The wait lets a new server start to listen, and spreads the checks after a restart.
		Wait: wait.Jitter(min(c.options.period, time.Minute)/2, 1),
		Stored: func() activity.Stored {
			record := notebook.Annotations[activity.ClockAnnotation]
			return activity.Stored{Record: record, Proof: c.ledger.Proof(ctx, record, server.readySince(), rule)}
		},
	}
	if !server.isProbed(c.options) {
		c.scheduler.Follow(key, target)
		return v1.NotebookCondition{}
	}
	if server.Service == nil {
		c.Pause(key) // the Service's name may now be someone else's
		return storedCondition(notebook, activityKnown)
	}
	target.Probe = c.probeOf(server)
	verdict := c.scheduler.Follow(key, target)
	if verdict.Last == nil {
		return storedCondition(notebook, activityKnown)
	}

	last := lastActivity(notebook.Annotations[lastActivityAnnotation], verdict.Active, server.Pod, c.scheduler.Now())
	if verdict.Cull {
		c.stop(ctx, notebook, activity.CauseIdle, fmt.Sprintf("after an idle time of %s; its last activity was at %s", idleTime, last), report)
		return v1.NotebookCondition{}
	}
	report.Fail(reasonWriteFailed, c.storeActivity(ctx, notebook, verdict.Record, last))
	current := c.options.conditionFor(verdict.Last.Cause(), server)
	if current.Message != storedCondition(notebook, activityKnown).Message && current.Message != "" {
		report.Notice(current.Reason, current.Message)
	}
	return current
}

func (c *Culler) stopIfNeverReady(ctx context.Context, notebook *v1beta1.Notebook, server Server, report *reconciler.Report) (stopping bool) {
	if c.options.neverReadyTime == never || server.NeverReadySince.IsZero() {
		return false
	}
	if left := c.scheduler.Until(server.NeverReadySince.Add(time.Duration(c.options.neverReadyTime))); left > 0 {
		report.RecheckIn(left)
		return false
	}
	c.stop(ctx, notebook, activity.CauseNeverReady, fmt.Sprintf("because its pod did not become ready within %s", c.options.neverReadyTime), report)
	return true
}
