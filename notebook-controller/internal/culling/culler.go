// Package culling stops idle Notebooks. By default it never stops one whose activity probe fails.
package culling

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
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
	pool          *activity.Pool[finding]
	heartbeat     *activity.Heartbeat
	metrics       *activity.Metrics
	counters      counters

	mutex     sync.Mutex
	schedules map[types.NamespacedName]*schedule
}

// schedule is kept in memory, so that a check that finds nothing new writes nothing.
type schedule struct {
	due   time.Time
	clock *activity.Clock
}

// New returns a culler, and registers its metrics. Its heartbeat is kept in leases, unless that is nil.
func New(c client.Client, leases coordinationclient.LeaseInterface, writer *events.Writer, options Options, clusterDomain string) (*Culler, error) {
	counters, err := registerMetrics()
	return &Culler{
		client: c, events: writer, options: options, clusterDomain: clusterDomain,
		counters: counters, metrics: activity.NewMetrics("Notebook", activity.CauseIdle, activity.CauseNeverReady),
		pool: activity.NewPool[finding](), heartbeat: activity.NewHeartbeat(leases, heartbeatLease, options.period),
		schedules: map[types.NamespacedName]*schedule{},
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

// Source requeues a Notebook when its server has answered.
func (c *Culler) Source() source.Source { return c.pool }

// Forget drops what is known of a Notebook that is gone.
func (c *Culler) Forget(notebook types.NamespacedName) {
	c.unschedule(notebook)
	c.counters.forget(notebook)
}

// Check acts on the latest probe result and queues the next probe; it never waits for the server. It returns a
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
		c.unschedule(key)
		return culledCondition(notebook)
	case server.Pod == nil || server.Pod.DeletionTimestamp != nil || c.stopIfNeverReady(ctx, notebook, server, report) || !c.options.enabled:
		c.unschedule(key)
		return v1.NotebookCondition{}
	}
	plan := c.scheduleFor(notebook, server.Pod)
	// The pod's own conditions explain an unready server better than a failed request would.
	if (server.Failing || !workload.IsReady(server.Pod)) && !c.options.cullUnknown {
		c.pool.Forget(key)
		c.metrics.Forget(key)
		plan.due = time.Time{}
		return v1.NotebookCondition{}
	}
	if server.Service == nil {
		c.pool.Forget(key) // the Service's name may now be someone else's
		return storedCondition(notebook)
	}
	answer, answered := c.pool.Take(key, server.Pod.UID)
	if answered {
		plan.due = answer.Started.Add(c.options.period)
	}
	c.queueProbe(key, plan, server)
	if !answered {
		return storedCondition(notebook)
	}

	found, rule := answer.Value, c.options.rule(idleTime)
	counts, state := found.unknown == "" || c.options.cullUnknown, activity.Idle
	if counts && plan.clock.Observe(answer.Ended, found.Observation, rule) {
		state = activity.Active
	}
	if found.unknown != "" {
		state = activity.Unknown
	}
	c.metrics.Set(key, state)

	last := lastActivity(notebook.Annotations[lastActivityAnnotation], plan.clock.LastActive(), server.Pod, time.Now())
	if counts && plan.clock.Idle(answer.Started, rule, c.heartbeat.Outages()) && time.Since(answer.Started) < activity.AnswerLifetime {
		c.stop(ctx, notebook, activity.CauseIdle, fmt.Sprintf("after an idle time of %s; its last activity was at %s", idleTime, last), report)
		return v1.NotebookCondition{}
	}
	report.Fail(reasonWriteFailed, c.storeActivity(ctx, notebook, plan.clock.Record(rule), last))
	current := c.options.conditionFor(found)
	if current.Message != storedCondition(notebook).Message && current.Message != "" {
		report.Notice(current.Reason, current.Message)
	}
	return current
}

// queueProbe has the pool wait until the probe is due, so that each check costs one reconcile and not two.
func (c *Culler) queueProbe(notebook types.NamespacedName, plan *schedule, server Server) {
	if plan.due.IsZero() {
		// The wait lets a new server start to listen, and spreads the checks after a restart.
		plan.due = time.Now().Add(wait.Jitter(min(c.options.period, time.Minute)/2, 1))
	}
	url, basePath := server.url(c.options, c.clusterDomain), server.BasePath
	c.pool.Submit(notebook, server.Pod.UID, time.Until(plan.due), func(ctx context.Context) finding {
		return probe(ctx, url, basePath, c.options.codeServer)
	})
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

func (c *Culler) scheduleFor(notebook *v1beta1.Notebook, pod *corev1.Pod) *schedule {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key, run := client.ObjectKeyFromObject(notebook), activity.RunOf(pod)
	if plan := c.schedules[key]; plan == nil || plan.clock.Run() != run {
		var lastSeen time.Time
		if !c.options.cullUnknown {
			lastSeen = unseenSince(notebook, pod)
		}
		c.schedules[key] = &schedule{clock: activity.NewClock(run, notebook.Annotations[activity.ClockAnnotation], lastSeen, time.Now())}
	}
	return c.schedules[key]
}

func (c *Culler) unschedule(notebook types.NamespacedName) {
	c.pool.Forget(notebook)
	c.metrics.Forget(notebook)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.schedules, notebook)
}
