package reconciler

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

const (
	// A reconcile that takes this long, while the API server answers a read in less, waits for a webhook.
	stalledAfter = 250 * time.Millisecond
	// A slow API server is not asked again for this long.
	slowServerPause = 5 * time.Second
	// This many namespaces can be stalled at once before the others have fewer workers.
	stalledNamespaces = 15
)

// Fair returns controller options that stop one namespace from delaying another. Any namespace may use the given
// number of workers. While those are busy, a namespace that has none gets a spare one. There is one spare, and
// one more for each stalled reconcile. If the API server is slow for everyone, no reconcile counts as stalled,
// since more workers would only make it slower.
func Fair[T comparable](server client.Reader, workers int, namespaceOf func(T) string) controller.TypedOptions[T] {
	return controller.TypedOptions[T]{
		MaxConcurrentReconciles: 2*workers + stalledNamespaces,
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T] {
			return &fairQueue[T]{
				PriorityQueue: priorityqueue.New(name, func(o *priorityqueue.Opts[T]) { o.RateLimiter = limiter }),
				server:        server, workers: workers, namespaceOf: namespaceOf, turns: make(chan struct{}, workers+1),
				running: map[T]context.CancelFunc{}, waiting: map[string][]T{}, priorities: map[T]int{},
			}
		},
	}
}

type fairQueue[T comparable] struct {
	priorityqueue.PriorityQueue[T]
	server      client.Reader
	workers     int
	namespaceOf func(T) string
	// turns is a semaphore, with a token for each worker that is getting an item, or has one and is not stalled.
	turns  chan struct{}
	checks singleflight.Group

	mutex sync.Mutex
	// running has a function for each item, which is called when it is done.
	running map[T]context.CancelFunc
	// waiting has each namespace's items that found no worker, highest priority first.
	waiting    map[string][]T
	priorities map[T]int
}

func (q *fairQueue[T]) Get() (item T, shutdown bool) {
	item, _, shutdown = q.GetWithPriority()
	return item, shutdown
}

func (q *fairQueue[T]) GetWithPriority() (item T, priority int, shutdown bool) {
	q.turns <- struct{}{}
	for {
		item, priority, shutdown = q.PriorityQueue.GetWithPriority()
		if shutdown {
			<-q.turns
			return item, priority, true
		}
		if q.start(item, priority) {
			return item, priority, false
		}
		q.PriorityQueue.Done(item)
	}
}

// start makes the item wait if only spare workers are left, and its namespace has a worker already.
func (q *fairQueue[T]) start(item T, priority int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	namespace := q.namespaceOf(item)
	if len(q.running) < q.workers || !q.hasWorker(namespace) {
		running, done := context.WithCancel(context.Background())
		q.running[item] = done
		go q.holdTurn(running)
		return true
	}
	line := q.waiting[namespace]
	if before, waits := q.priorities[item]; waits {
		if priority <= before {
			return false
		}
		line = slices.DeleteFunc(line, func(other T) bool { return other == item })
	}
	place := sort.Search(len(line), func(i int) bool { return q.priorities[line[i]] < priority })
	q.waiting[namespace], q.priorities[item] = slices.Insert(line, place, item), priority
	return false
}

// Done requeues a waiting item for each worker that is free.
func (q *fairQueue[T]) Done(item T) {
	// Until this, no other worker can get the same item.
	defer q.PriorityQueue.Done(item)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.running[item]()
	delete(q.running, item)
	free := q.workers - len(q.running)
	if own := q.namespaceOf(item); len(q.waiting[own]) > 0 && !q.hasWorker(own) {
		q.requeueNext(own)
		free--
	}
	for namespace := range q.waiting {
		if free <= 0 {
			return
		}
		for ; free > 0 && len(q.waiting[namespace]) > 0; free-- {
			q.requeueNext(namespace)
		}
	}
}

func (q *fairQueue[T]) hasWorker(namespace string) bool {
	for item := range q.running {
		if q.namespaceOf(item) == namespace {
			return true
		}
	}
	return false
}

func (q *fairQueue[T]) requeueNext(namespace string) {
	next := q.waiting[namespace][0]
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(q.priorities[next])}, next)
	delete(q.priorities, next)
	q.waiting[namespace] = q.waiting[namespace][1:]
	if len(q.waiting[namespace]) == 0 {
		delete(q.waiting, namespace)
	}
}

// holdTurn passes a worker's token on once it is done or stalled.
func (q *fairQueue[T]) holdTurn(running context.Context) {
	_ = wait.PollUntilContextCancel(running, stalledAfter, false, func(context.Context) (stalled bool, _ error) {
		select {
		case <-running.Done():
			return false, nil
		case check := <-q.checks.DoChan("", q.checkServer):
			return check.Err == nil, nil
		}
	})
	<-q.turns
}

// checkServer fails unless the API server answers a read promptly.
func (q *fairQueue[T]) checkServer() (any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), stalledAfter)
	defer cancel()
	err := client.IgnoreNotFound(q.server.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "latency-check"}, &corev1.Event{}))
	if err != nil {
		time.Sleep(slowServerPause)
	}
	return nil, err
}
