// Package culling stops Notebooks that are idle, and none that only might be.
package culling

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const conditionType = "ActivityKnown"

// Culler decides when Notebooks are stopped.
type Culler struct {
	client        client.Client
	events        *events.Writer
	options       Options
	clusterDomain string
	pool          *activity.Pool[observation]
	counters      counters

	mutex     sync.Mutex
	schedules map[types.NamespacedName]*schedule
}

// schedule is kept in memory, so that a check that finds nothing new writes nothing.
type schedule struct {
	pod   types.UID
	due   time.Time
	clock activity.Clock
	// active is the latest activity seen, which a failed write or an old manifest must not erase.
	active time.Time
}

// New returns a culler, and registers its metrics.
func New(c client.Client, writer *events.Writer, options Options, clusterDomain string) (*Culler, error) {
	counters, err := registerMetrics()
	return &Culler{
		client: c, events: writer, options: options, clusterDomain: clusterDomain, counters: counters,
		pool: activity.NewPool[observation](), schedules: map[types.NamespacedName]*schedule{},
	}, err
}

// Source requeues a Notebook when its server has answered.
func (c *Culler) Source() source.Source { return c.pool }

// Forget drops what is known of a Notebook that is gone.
func (c *Culler) Forget(notebook types.NamespacedName) {
	c.unschedule(notebook)
	c.counters.forget(notebook)
}

// Check acts on a server's answer, or arranges to get one; it never waits for the server. It returns
// a condition while the server's activity is unknown, and otherwise the zero value.
func (c *Culler) Check(ctx context.Context, notebook *v1beta1.Notebook, server Server, report *reconciler.Report) v1.NotebookCondition {
	key := client.ObjectKeyFromObject(notebook)
	idleTime, flaw := c.options.idleTimeFor(notebook.Annotations)
	if c.options.enabled && flaw != "" {
		report.Warn("InvalidIdleTime", flaw)
	}
	if metav1.HasAnnotation(notebook.ObjectMeta, v1.StopAnnotation) || server.Pod == nil {
		c.unschedule(key)
		if c.options.enabled {
			report.Fail(reasonWriteFailed, c.clearActivity(ctx, notebook))
		}
		return v1.NotebookCondition{}
	}
	if c.stopIfNeverReady(ctx, notebook, server.Pod, report) {
		return v1.NotebookCondition{}
	}
	// The pod's own conditions explain an unready server better than a failed request would.
	if !c.options.enabled || server.Pod.DeletionTimestamp != nil || !workload.IsReady(server.Pod) && !c.options.cullUnknown {
		c.unschedule(key)
		return v1.NotebookCondition{}
	}

	stored := storedCondition(notebook)
	plan := c.scheduleFor(key, server.Pod.UID)
	answer, answered := c.pool.Take(key, server.Pod.UID)
	if !time.Now().Before(plan.due) && server.Service != nil {
		url := server.apiURL(c.options, c.clusterDomain)
		c.pool.Submit(key, server.Pod.UID, func(ctx context.Context) observation { return probe(ctx, url) })
		plan.due = time.Now().Add(c.options.period)
	}
	if server.Service != nil {
		report.RecheckIn(time.Until(plan.due))
	}
	if !answered {
		return stored
	}

	seen, reported := answer.Value, answer.Ended
	if !seen.busy && !c.options.mayHaveMissedWork(seen, stored, answer.Ended) {
		reported = plan.clock.Latest(answer.Ended, seen.times...)
	}
	if reported.After(plan.active) {
		plan.active = reported
	}
	last := lastActivity(notebook.Annotations[lastActivityAnnotation], plan.active, server.Pod, time.Now())
	if c.options.isIdle(seen, last, idleTime, answer.Started) && time.Since(answer.Started) < activity.AnswerLifetime {
		c.stop(ctx, notebook, fmt.Sprintf("Stopped after an idle time of %s; its last activity was at %s", idleTime, last.Format(time.RFC3339)), report)
		return v1.NotebookCondition{}
	}
	report.Fail(reasonWriteFailed, c.storeActivity(ctx, notebook, last))
	current := c.conditionFor(seen)
	if current.Message != stored.Message && current.Message != "" {
		report.Notice(current.Reason, current.Message)
	}
	return current
}

func (c *Culler) stopIfNeverReady(ctx context.Context, notebook *v1beta1.Notebook, pod *corev1.Pod, report *reconciler.Report) (stopping bool) {
	if c.options.neverReadyTime == never || pod.DeletionTimestamp != nil || !workload.NeverReady(pod) {
		return false
	}
	if left := time.Duration(c.options.neverReadyTime) - time.Since(pod.CreationTimestamp.Time); left > 0 {
		report.RecheckIn(left)
		return false
	}
	c.stop(ctx, notebook, fmt.Sprintf("Stopped because its pod did not become ready within %s", c.options.neverReadyTime), report)
	return true
}

func (c *Culler) conditionFor(seen observation) v1.NotebookCondition {
	if seen.unknown == "" {
		return v1.NotebookCondition{}
	}
	consequence := "so it is not culled"
	if c.options.cullUnknown {
		consequence = "so it counts as idle"
	}
	return v1.NotebookCondition{
		Type: conditionType, Status: string(metav1.ConditionFalse), Reason: "ActivityUnknown",
		Message: fmt.Sprintf("The server's activity is unknown, %s: %s", consequence, seen.unknown),
	}
}

// storedCondition stands until the next answer, also across a restart.
func storedCondition(notebook *v1beta1.Notebook) v1.NotebookCondition {
	if i := slices.IndexFunc(notebook.Status.Conditions, func(c v1.NotebookCondition) bool { return c.Type == conditionType }); i >= 0 {
		return notebook.Status.Conditions[i]
	}
	return v1.NotebookCondition{}
}

func (c *Culler) scheduleFor(notebook types.NamespacedName, pod types.UID) *schedule {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if plan := c.schedules[notebook]; plan == nil || plan.pod != pod {
		// The wait lets a new server start to listen, and spreads the checks after a restart.
		c.schedules[notebook] = &schedule{pod: pod, due: time.Now().Add(wait.Jitter(min(c.options.period, time.Minute)/2, 1))}
	}
	return c.schedules[notebook]
}

func (c *Culler) unschedule(notebook types.NamespacedName) {
	c.pool.Forget(notebook)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.schedules, notebook)
}
