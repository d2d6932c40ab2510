package reconciler

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

const workers = 3

// work runs a controller's workers on items named "<namespace>/<name>", on the test's own clock.
type work struct {
	queue priorityqueue.PriorityQueue[string]

	mutex   sync.Mutex
	started []string
	ended   map[string]time.Duration
}

func startWork(t *testing.T, takes func(namespace string) time.Duration, items ...string) *work {
	return startWorkOn(t, readsTake{}, takes, items...)
}

// readsTake is an API server that answers each read after that long.
type readsTake struct {
	client.Reader
	latency time.Duration
}

func (r readsTake) Get(ctx context.Context, _ client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	select {
	case <-time.After(r.latency):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func startWorkOn(t *testing.T, server client.Reader, takes func(namespace string) time.Duration, items ...string) *work {
	options, began := Fair(server, workers, path.Dir), time.Now()
	w := &work{ended: map[string]time.Duration{}}
	w.queue, _ = options.NewQueue("", nil).(priorityqueue.PriorityQueue[string])
	w.queue.AddWithOpts(priorityqueue.AddOpts{}, items...)
	var running sync.WaitGroup
	for range options.MaxConcurrentReconciles {
		running.Go(func() {
			for item, shutdown := w.queue.Get(); !shutdown; item, shutdown = w.queue.Get() {
				w.locked(func() { w.started = append(w.started, item) })
				time.Sleep(takes(path.Dir(item)))
				w.locked(func() { w.ended[item] = time.Since(began) })
				w.queue.Done(item)
			}
		})
	}
	t.Cleanup(func() {
		w.queue.ShutDown()
		running.Wait()
		time.Sleep(2 * slowServerPause) // for the queue's own goroutine
	})
	return w
}

func (w *work) locked(do func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	do()
}

// finish returns when each item ended, once all have.
func (w *work) finish() (ended map[string]time.Duration) {
	time.Sleep(20 * time.Minute)
	w.locked(func() { ended = w.ended })
	return ended
}

func itemsOf(namespace string, count int) (items []string) {
	for i := range count {
		items = append(items, fmt.Sprintf("%s/%02d", namespace, i))
	}
	return items
}

func quick(string) time.Duration { return 10 * time.Millisecond }

func TestOneBusyNamespaceGetsEveryWorkerAndDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := startWork(t, quick, append(itemsOf("busy", 60), "other/a")...).finish()
		if last := slices.Max(slices.Collect(maps.Values(ended))); len(ended) != 61 || last != 60/workers*quick("") || ended["other/a"] != quick("") {
			t.Errorf("the items ended at %v", ended)
		}
	})
}

func TestStalledNamespacesDelayAnotherOnlyForAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hanging := func(namespace string) time.Duration {
			if namespace == "other" {
				return quick(namespace)
			}
			return 10 * time.Second
		}
		ended := startWork(t, hanging, slices.Concat(itemsOf("a", 60), itemsOf("b", 60), itemsOf("c", 60), []string{"other/a"})...).finish()
		if len(ended) != 181 || ended["other/a"] > 3*stalledAfter {
			t.Errorf("%d items ended, the other namespace's after %s", len(ended), ended["other/a"])
		}
	})
}

func TestStalledNamespacesLeaveTheOthersEveryWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stalled, others []string
		for i := range 10 {
			stalled, others = append(stalled, itemsOf(fmt.Sprint("stalled", i), 5)...), append(others, itemsOf(fmt.Sprint("other", i), 3)...)
		}
		w := startWork(t, func(namespace string) time.Duration {
			if strings.HasPrefix(namespace, "other") {
				return quick(namespace)
			}
			return 30 * time.Second
		}, stalled...)
		const arrival = 5 * time.Second
		time.Sleep(arrival)
		w.queue.AddWithOpts(priorityqueue.AddOpts{}, others...)
		ended := w.finish()
		for _, item := range others {
			if took := ended[item] - arrival; took < 0 || took > time.Duration(len(others)/(workers-1))*quick("") {
				t.Errorf("%s took %s", item, took)
			}
		}
	})
}

func TestASlowServerGetsNoMoreWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var items []string
		for i := range 20 {
			items = append(items, itemsOf(fmt.Sprint("team", i), 10)...)
		}
		w := startWorkOn(t, readsTake{latency: 2 * time.Second}, func(string) time.Duration { return 8 * time.Second }, items...)
		for range 100 {
			time.Sleep(time.Second + time.Millisecond)
			w.locked(func() {
				if running := len(w.started) - len(w.ended); running < workers || running > workers+1 {
					t.Errorf("%d run at once", running)
				}
			})
		}
		if ended := w.finish(); len(ended) != len(items) {
			t.Errorf("only %d ended", len(ended))
		}
	})
}

func TestManyBusyNamespacesShareTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := startWork(t, quick, slices.Concat(itemsOf("a", 9), itemsOf("b", 9), itemsOf("c", 9))...)
		synctest.Wait()
		w.locked(func() {
			if len(w.started) != workers+1 {
				t.Errorf("%v run at once", w.started)
			}
		})
		if ended := w.finish(); len(ended) != 27 {
			t.Errorf("only %v ended", ended)
		}
	})
}

func TestAnItemThatWasSetAsideKeepsItsPriority(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Workers that end at the same instant would race for the items.
		var count atomic.Int64
		w := startWork(t, func(string) time.Duration { return quick("") + time.Duration(count.Add(1)) }, itemsOf("busy", 60)...)
		synctest.Wait()
		w.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(1)}, "busy/59")
		if ended := w.finish(); ended["busy/59"].Round(time.Millisecond) != 2*quick("") || len(w.started) != 60 {
			t.Errorf("it ended after %s, and %d items ran", ended["busy/59"], len(w.started))
		}
	})
}
