package culling

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

// scheduler probes each running server once a period, and keeps its idle clock in memory. It requeues a
// Notebook only for an answer that calls for a write, since most answers say nothing new.
type scheduler struct {
	cache     client.Reader
	options   Options
	pool      *activity.Pool[finding]
	heartbeat *activity.Heartbeat
	metrics   *activity.Metrics

	// mutex also covers the calls to pool, so that an answer cannot queue another probe after a pause.
	mutex     sync.Mutex
	schedules map[types.NamespacedName]*schedule
}

type schedule struct {
	clock *activity.Clock
	pod   types.UID
	probe func(context.Context) finding
	due   time.Time
	// unknown says why the last probe failed, or is empty. The cached Notebook's condition may lag behind it.
	unknown string
	// news is the latest answer, if it calls for a write and no reconcile has taken it.
	news *activity.Result[finding]
}

// verdict is what an answer means for the Notebook.
type verdict struct {
	found      finding
	idle       bool
	record     string
	lastActive time.Time
}

func newScheduler(cache client.Reader, options Options, heartbeat *activity.Heartbeat, metrics *activity.Metrics) *scheduler {
	s := &scheduler{
		cache: cache, options: options, pool: activity.NewPool[finding](), heartbeat: heartbeat, metrics: metrics,
		schedules: map[types.NamespacedName]*schedule{},
	}
	s.pool.Filter = s.observe
	return s
}

// follow starts the idle clock for this run of the pod, unless it has one.
func (s *scheduler) follow(notebook *v1beta1.Notebook, pod *corev1.Pod) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key, run := client.ObjectKeyFromObject(notebook), activity.RunOf(pod)
	if plan := s.schedules[key]; plan != nil && plan.clock.Run() == run {
		return
	}
	var lastSeen time.Time
	if !s.options.cullUnknown {
		lastSeen = unseenSince(notebook, pod)
	}
	s.schedules[key] = &schedule{pod: pod.UID, clock: activity.NewClock(run, notebook.Annotations[activity.ClockAnnotation], lastSeen, time.Now())}
}

// keepProbing is for a Notebook that is followed. It returns the verdict on each piece of news once.
func (s *scheduler) keepProbing(notebook types.NamespacedName, rule activity.Rule, probe func(context.Context) finding) (_ verdict, hasNews bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	plan := s.schedules[notebook]
	if plan.due.IsZero() {
		// The wait lets a new server start to listen, and spreads the checks after a restart.
		plan.due = time.Now().Add(wait.Jitter(min(s.options.period, time.Minute)/2, 1))
	}
	plan.probe = probe
	s.pool.Submit(notebook, plan.pod, time.Until(plan.due), probe)
	if plan.news == nil {
		return verdict{}, false
	}
	answer := *plan.news
	plan.news = nil
	return s.judge(plan.clock, answer, rule), true
}

// observe counts an answer, queues the next probe, and reports whether the Notebook needs a reconcile.
func (s *scheduler) observe(ctx context.Context, key types.NamespacedName) (hasNews bool) {
	notebook := &v1beta1.Notebook{}
	readErr := s.cache.Get(ctx, key, notebook, client.UnsafeDisableDeepCopy)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	plan := s.schedules[key]
	if readErr != nil || plan == nil || plan.probe == nil {
		s.pool.Forget(key)
		return true // the reconcile queues a probe again, if one is wanted
	}
	answer, answered := s.pool.Take(key, plan.pod)
	if !answered {
		return false
	}
	plan.due = answer.Started.Add(s.options.period)
	// While a reconcile is overdue, the Service's name may have become someone else's.
	overdue := plan.news != nil
	if !overdue {
		s.pool.Submit(key, plan.pod, time.Until(plan.due), plan.probe)
	}

	idleTime, _ := s.options.idleTimeFor(notebook.Annotations)
	found, rule, state := answer.Value, s.options.rule(idleTime), activity.Idle
	if s.counts(found) && plan.clock.Observe(answer.Ended, found.Observation, rule) {
		state = activity.Active
	}
	if found.unknown != "" {
		state = activity.Unknown
	}
	s.metrics.Set(key, state)

	conditionChanges := found.unknown != plan.unknown || s.options.conditionFor(found).Message != storedCondition(notebook).Message
	if v := s.judge(plan.clock, answer, rule); overdue || conditionChanges || v.idle || lacksRecord(notebook, v.record) {
		plan.news, plan.unknown = &answer, found.unknown
	}
	return plan.news != nil
}

func (s *scheduler) counts(found finding) bool { return found.unknown == "" || s.options.cullUnknown }

func (s *scheduler) judge(clock *activity.Clock, answer activity.Result[finding], rule activity.Rule) verdict {
	return verdict{
		found: answer.Value, record: clock.Record(rule), lastActive: clock.LastActive(),
		idle: s.counts(answer.Value) && clock.Idle(answer.Started, rule, s.heartbeat.Outages()) && time.Since(answer.Started) < activity.AnswerLifetime,
	}
}

// pause ends the probes and keeps the clock, for which a missed probe never counts as idle time. A server that
// is not ready then gets as long to start listening as a new one.
func (s *scheduler) pause(notebook types.NamespacedName, notReady bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.endProbes(notebook)
	if plan := s.schedules[notebook]; plan != nil {
		plan.probe, plan.news = nil, nil
		if notReady {
			plan.due = time.Time{}
		}
	}
}

func (s *scheduler) forget(notebook types.NamespacedName) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.endProbes(notebook)
	delete(s.schedules, notebook)
}

func (s *scheduler) endProbes(notebook types.NamespacedName) {
	s.pool.Forget(notebook)
	s.metrics.Forget(notebook)
}
