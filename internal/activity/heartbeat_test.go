package activity

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestTheHeartbeatTellsARestartFromAnOutage(t *testing.T) {
	server := fake.NewClientset()
	var forbidden bool
	server.PrependReactor("get", "leases", func(clienttesting.Action) (bool, runtime.Object, error) {
		return forbidden, nil, errors.New("forbidden")
	})
	synctest.Test(t, func(t *testing.T) {
		// run waits, runs a process for some minutes, and returns the end of the last long outage that it knew.
		run := func(down time.Duration, minutes int) (end time.Time) {
			time.Sleep(down) // in the test's own time
			ctx, stop := context.WithTimeout(t.Context(), time.Duration(minutes)*time.Minute+time.Second)
			defer stop()
			heartbeat := NewHeartbeat(server.CoordinationV1().Leases("kubeflow"), "culler", time.Minute)
			if err := heartbeat.Start(ctx); err != nil {
				t.Fatal(err)
			}
			for _, outage := range heartbeat.Outages() {
				if outage.End.Sub(outage.Start) > restartTime {
					end = outage.End
				}
			}
			return end
		}
		expect := func(why string, want, got time.Time) {
			if !got.Equal(want) {
				t.Fatalf("%s: it has watched since %s, not %s", why, got, want)
			}
		}
		began := time.Now()
		expect("the first start", began, run(0, 10))
		for range 2 * maxOutages {
			expect("a restart", began, run(20*time.Second, 10))
		}
		for i := range 2 * maxOutages {
			down := time.Duration(100-i) * time.Hour
			back := time.Now().Add(down)
			expect("an outage", back, run(down, 10))
			expect("a restart after it", back, run(time.Second, 10))
		}
		for range 20 {
			run(30*time.Second, 0)
		}
		expect("crashes before the first beat", time.Now(), run(0, 10))
		forbidden = true
		expect("a Lease that cannot be read", time.Now(), run(0, 10))
	})
}
