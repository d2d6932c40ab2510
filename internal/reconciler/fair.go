package reconciler

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

const (
	// A reconcile that has taken this long is waiting, most likely for a webhook.
	stalledAfter = 250 * time.Millisecond
	// This many namespaces can be stalled at once before another has to wait.
	stalledNamespaces = 15
)

// Fair returns controller options that stop one namespace from delaying another. A namespace may use up to the
// given number of workers. The limit for all namespaces together is one higher, but a stalled worker counts
// only against its own namespace's limit.
func Fair[T comparable](workers int, namespaceOf func(T) string) controller.TypedOptions[T] {
	return controller.TypedOptions[T]{
		MaxConcurrentReconciles: workers * (stalledNamespaces + 1),
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T] {
			return newFairQueue(priorityqueue.New(name, func(o *priorityqueue.Opts[T]) { o.RateLimiter = limiter }), workers, namespaceOf)
		},
	}
}

type fairQueue[T comparable] struct {
	priorityqueue.PriorityQueue[T]
	workers     int
	namespaceOf func(T) string
	// turns is a semaphore, with a token for each worker that is neither idle nor stalled. While one namespace is
	// at its limit, the extra worker sets that namespace's items aside and takes those of the others.
	turns chan struct{}
	// kept holds the tokens of workers that have finished an item and are about to get the next. If they waited
	// behind the unused workers, every goroutine would run sooner or later, and keep a large stack.
	kept chan struct{}

	mutex      sync.Mutex
	namespaces map[string]*namespaceQueue[T]
}

type namespaceQueue[T comparable] struct {
	// running maps each item to the timer that releases its token if the reconcile stalls.
	running map[T]*time.Timer
	// aside holds the items that found the namespace full, until it has room.
	aside    map[T]asideItem
	arrivals int
}

type asideItem struct{ priority, arrival int }

func newFairQueue[T comparable](queue priorityqueue.PriorityQueue[T], workers int, namespaceOf func(T) string) *fairQueue[T] {
	return &fairQueue[T]{
		PriorityQueue: queue, workers: workers, namespaceOf: namespaceOf,
		turns: make(chan struct{}, workers+1), kept: make(chan struct{}, workers+1), namespaces: map[string]*namespaceQueue[T]{},
	}
}

func (q *fairQueue[T]) Get() (item T, shutdown bool) {
	item, _, shutdown = q.GetWithPriority()
	return item, shutdown
}

func (q *fairQueue[T]) GetWithPriority() (item T, priority int, shutdown bool) {
	select {
	case <-q.kept:
	default:
		q.turns <- struct{}{}
	}
	for {
		if item, priority, shutdown = q.PriorityQueue.GetWithPriority(); shutdown {
			<-q.turns
			return item, priority, true
		}
		if q.start(item, priority) {
			return item, priority, false
		}
		q.PriorityQueue.Done(item)
	}
}

// start sets the item aside if its namespace is full.
func (q *fairQueue[T]) start(item T, priority int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	namespace := q.namespaces[q.namespaceOf(item)]
	if namespace == nil {
		namespace = &namespaceQueue[T]{running: map[T]*time.Timer{}, aside: map[T]asideItem{}}
		q.namespaces[q.namespaceOf(item)] = namespace
	}
	if len(namespace.running) >= q.workers {
		if before, found := namespace.aside[item]; !found || priority > before.priority {
			namespace.arrivals++
			namespace.aside[item] = asideItem{priority, namespace.arrivals}
		}
		return false
	}
	delete(namespace.aside, item)
	namespace.running[item] = time.AfterFunc(stalledAfter, func() { <-q.turns })
	return true
}

func (q *fairQueue[T]) Done(item T) {
	// Until this, no other worker can get the same item.
	defer q.PriorityQueue.Done(item)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	namespace := q.namespaces[q.namespaceOf(item)]
	if namespace.running[item].Stop() {
		q.kept <- struct{}{}
	}
	delete(namespace.running, item)
	for range min(q.workers-len(namespace.running), len(namespace.aside)) {
		next, priority := namespace.takeNext()
		q.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, next)
	}
	if len(namespace.running)+len(namespace.aside) == 0 {
		delete(q.namespaces, q.namespaceOf(item))
	}
}

func (n *namespaceQueue[T]) takeNext() (next T, priority int) {
	var best asideItem
	for item, candidate := range n.aside {
		if best.arrival == 0 || candidate.priority > best.priority || candidate.priority == best.priority && candidate.arrival < best.arrival {
			next, best = item, candidate
		}
	}
	delete(n.aside, next)
	return next, best.priority
}
