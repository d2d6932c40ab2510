package activity

import (
	"context"
	"encoding/json"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func withScheduler(t *testing.T, test func(*testing.T, *Scheduler)) {
	synctest.Test(t, func(t *testing.T) {
		s, owners := NewScheduler("Test", time.Now), workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		t.Cleanup(owners.ShutDown)
		if err := s.Start(t.Context(), owners); err != nil {
			t.Fatal(err)
		}
		test(t, s)
	})
}

func owner(i int) types.NamespacedName { return types.NamespacedName{Name: strconv.Itoa(i)} }

// counted returns a server that is idle, and takes so long to say so.
func counted(takes time.Duration) (Target, *atomic.Int64) {
	probes := new(atomic.Int64)
	return Target{
		Run: Run{Pod: "pod"}, Rule: Rule{Interval: time.Minute, Retry: time.Minute, IdleTime: time.Hour}, Stored: func() Stored { return Stored{} },
		Probe: func(ctx context.Context) Answer {
			probes.Add(1)
			select {
			case <-time.After(takes):
			case <-ctx.Done():
			}
			return Answer{}
		},
	}, probes
}

func pass(length time.Duration) {
	time.Sleep(length) // on the simulated clock
	synctest.Wait()
}

func TestProbesWaitForAnOverdueReconcile(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *Scheduler) {
		target, probes := counted(0)
		s.Follow(owner(0), target)
		if pass(48 * time.Hour); probes.Load() != 2 {
			t.Errorf("%d probes without a reconcile, want the one with news and one more", probes.Load())
		}
		s.Follow(owner(0), target)
		if pass(time.Second); probes.Load() != 3 {
			t.Error("the probes did not resume")
		}
	})
}

func TestOnlyAFreshAnswerOfThisRunCullsAndOnlyOnce(t *testing.T) {
	for name, c := range map[string]struct {
		waited time.Duration
		run    Run
		cull   bool
	}{
		"a fresh one":    {29 * time.Second, Run{Pod: "pod"}, true},
		"an old one":     {30 * time.Second, Run{Pod: "pod"}, false},
		"another pod's":  {0, Run{Pod: "next"}, false},
		"the last run's": {0, Run{Pod: "pod", Restarts: 1, AfterCleanExit: true}, false},
	} {
		withScheduler(t, func(t *testing.T, s *Scheduler) {
			target, _ := counted(0)
			s.Follow(owner(0), target)
			pass(0)
			s.Follow(owner(0), target)
			pass(time.Hour + c.waited)
			target.Run = c.run
			if first, second := s.Follow(owner(0), target), s.Follow(owner(0), target); first.Cull != c.cull || second.Cull {
				t.Errorf("%s: %+v, and then %+v", name, first, second)
			}
		})
	}
}

func TestAPauseKeepsTheNextProbesTimeUnlessTheServerIsNotReady(t *testing.T) {
	for notReady, want := range map[bool]int64{false: 1, true: 0} {
		withScheduler(t, func(t *testing.T, s *Scheduler) {
			target, probes := counted(0)
			target.Wait = time.Minute
			s.Follow(owner(0), target)
			if s.Pause(owner(0)); notReady {
				s.Follow(owner(0), Target{Run: target.Run})
			}
			if pass(time.Hour); probes.Load() != 0 {
				t.Error("a paused server was probed")
			}
			s.Follow(owner(0), target)
			if pass(time.Second); probes.Load() != want {
				t.Errorf("not ready %t: %d probes at once, want %d", notReady, probes.Load(), want)
			}
		})
	}
}

func TestServersKnownToHangHoldUpNoOther(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *Scheduler) {
		const hung = 200
		hanging, probes := counted(httpTimeout)
		for i := range hung {
			s.Follow(owner(i), hanging)
		}
		if pass(0); probes.Load() != promptPlaces {
			t.Errorf("%d probes run at once", probes.Load())
		}
		pass(time.Minute)
		prompt, _ := counted(0)
		s.Follow(owner(hung), prompt)
		pass(0)
		if verdict, _ := s.Peek(owner(hung)); verdict.Last == nil || probes.Load() != hung+slowPlaces {
			t.Errorf("a prompt server has %+v, after %d probes of hung ones", verdict, probes.Load())
		}
	})
}

func TestTheLongestCountsFitIntoALease(t *testing.T) {
	counts := map[string]count{}
	for i := range 2 * maxCounts {
		counts[keyOf(strconv.Itoa(i))] = count{int64(9_000_000 + i), 359}
	}
	text, err := json.Marshal(longest(counts))
	if err == nil {
		err = validation.ValidateAnnotationsSize(map[string]string{countsAnnotation: string(text)})
	}
	if _, kept := counts[keyOf(strconv.Itoa(maxCounts))]; err != nil || !kept || len(counts) != maxCounts {
		t.Errorf("%d are left: %v", len(counts), err)
	}
}
