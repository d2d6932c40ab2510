package culling

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

// laggingCache never shows a write: each Notebook stays without annotations and status.
type laggingCache struct{ client.Reader }

func (laggingCache) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

// probed is one Notebook whose reconciles the test makes itself.
type probed struct {
	*scheduler
	probes atomic.Int64
}

func startProbed(t *testing.T) *probed {
	options, owners := DefaultOptions(), workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	t.Cleanup(owners.ShutDown)
	p := &probed{scheduler: newScheduler(laggingCache{}, options, activity.NewHeartbeat(nil, "", options.period), activity.NewMetrics("Notebook"))}
	if err := p.pool.Start(t.Context(), owners); err != nil {
		t.Fatal(err)
	}
	p.follow(&v1beta1.Notebook{}, &corev1.Pod{})
	p.reconcile()
	return p
}

func (p *probed) reconcile() (_ verdict, hasNews bool) {
	return p.keepProbing(client.ObjectKey{}, p.options.rule(p.options.idleTime), func(context.Context) finding {
		p.probes.Add(1)
		return finding{}
	})
}

// after returns the number of probes so far.
func (p *probed) after(wait time.Duration) int64 {
	time.Sleep(wait) // on the simulated clock
	synctest.Wait()
	return p.probes.Load()
}

func TestProbesWaitForAnOverdueReconcile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startProbed(t)
		if probes := p.after(48 * time.Hour); probes != 2 {
			t.Errorf("%d probes without a reconcile, want the one with news and one more", probes)
		}
		if late, hasNews := p.reconcile(); !hasNews || late.idle {
			t.Errorf("the late reconcile got news %t, with %+v", hasNews, late)
		}
		if p.after(time.Second) != 3 {
			t.Error("the probes did not resume")
		}
	})
}

func TestAPauseKeepsTheNextProbesTimeUnlessTheServerIsNotReady(t *testing.T) {
	for notReady, want := range map[bool]int64{false: 1, true: 0} {
		synctest.Test(t, func(t *testing.T) {
			p := startProbed(t)
			p.pause(client.ObjectKey{}, notReady)
			if p.after(time.Hour) != 0 {
				t.Error("a paused server was probed")
			}
			if p.reconcile(); p.after(time.Second) != want {
				t.Errorf("not ready %t: %d probes at once, want %d", notReady, p.probes.Load(), want)
			}
		})
	}
}
