// Package activity probes tenants' servers for activity. It limits the time and memory that a probe may use,
// and where a server may redirect it.
package activity

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	promptWorkers = 48
	slowWorkers   = 16
	// If a probe takes this long, the pool runs that server's next probe on the slow workers, where it can delay
	// only other slow servers.
	slowProbe = 2 * time.Second
)

// AnswerLifetime is the maximum age of a probe result on which a culler may stop a server. An older result, as
// after a backlog, may miss that the user is back.
const AnswerLifetime = 30 * time.Second

// Result is a finished probe.
type Result[R any] struct {
	Started, Ended time.Time
	Value          R
}

// Pool runs probes outside reconcile, a bounded number at a time and one for each owner. It is a
// source for the owners' controller, and requeues an owner when its result is in.
type Pool[R any] struct {
	// Filter, if set before the start, is called when a result is in, and says whether to requeue the owner.
	// It may call the pool.
	Filter func(ctx context.Context, owner types.NamespacedName) bool

	prompt, slow workqueue.TypedDelayingInterface[*job[R]]
	mutex        sync.Mutex
	jobs         map[types.NamespacedName]*job[R]
}

type job[R any] struct {
	owner types.NamespacedName
	pod   types.UID
	// probe is nil once it has started.
	probe  func(context.Context) R
	result *Result[R]
	taken  bool
}

// NewPool returns a pool that works once its controller has started it.
func NewPool[R any]() *Pool[R] {
	return &Pool[R]{
		prompt: workqueue.NewTypedDelayingQueue[*job[R]](), slow: workqueue.NewTypedDelayingQueue[*job[R]](),
		jobs: map[types.NamespacedName]*job[R]{},
	}
}

// Submit queues a probe of the owner's pod to run after the delay. If a probe of that pod is already queued,
// Submit replaces its function and keeps its start time. If one is running, or its result has not been taken,
// Submit does nothing. The probe must set its own timeout.
func (p *Pool[R]) Submit(owner types.NamespacedName, pod types.UID, delay time.Duration, probe func(context.Context) R) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	lane := p.prompt
	if last := p.jobs[owner]; last != nil && last.pod == pod {
		if last.probe != nil {
			last.probe = probe
		}
		if !last.taken {
			return
		}
		if last.result.Ended.Sub(last.result.Started) >= slowProbe {
			lane = p.slow
		}
	}
	p.jobs[owner] = &job[R]{owner: owner, pod: pod, probe: probe}
	lane.AddAfter(p.jobs[owner], delay)
}

// Take returns the result of a probe of the pod with this UID. It returns each result only once.
func (p *Pool[R]) Take(owner types.NamespacedName, pod types.UID) (Result[R], bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := p.jobs[owner]
	if last == nil || last.pod != pod || last.result == nil || last.taken {
		return Result[R]{}, false
	}
	last.taken = true
	return *last.result, true
}

// Forget drops the owner's queued probe and its result.
func (p *Pool[R]) Forget(owner types.NamespacedName) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.jobs, owner)
}

// Start runs the workers until ctx ends. The controller calls it.
func (p *Pool[R]) Start(ctx context.Context, owners workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	for lane, workers := range map[workqueue.TypedDelayingInterface[*job[R]]]int{p.prompt: promptWorkers, p.slow: slowWorkers} {
		context.AfterFunc(ctx, lane.ShutDown)
		for range workers {
			go func() {
				for next, closed := lane.Get(); !closed && ctx.Err() == nil; next, closed = lane.Get() {
					if p.run(ctx, next) && (p.Filter == nil || p.Filter(ctx, next.owner)) {
						owners.Add(reconcile.Request{NamespacedName: next.owner})
					}
					lane.Done(next)
				}
			}()
		}
	}
	return nil
}

// String names the pool in the controller's log.
func (p *Pool[R]) String() string { return "activity probes" }

func (p *Pool[R]) run(ctx context.Context, next *job[R]) (ran bool) {
	p.mutex.Lock()
	wanted, probe := p.jobs[next.owner] == next, next.probe
	next.probe = nil
	p.mutex.Unlock()
	if !wanted {
		return false
	}
	result := Result[R]{Started: time.Now()}
	result.Value = probe(ctx)
	result.Ended = time.Now()

	p.mutex.Lock()
	defer p.mutex.Unlock()
	next.result = &result
	return true
}
