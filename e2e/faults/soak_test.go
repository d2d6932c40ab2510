package faults_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

const mebibyte = 1 << 20

// gauge is a metric that must not grow by more than a share of itself plus its usual swing.
type gauge struct {
	metric, unit       string
	scale, share, sway float64
}

var gauges = []gauge{
	{metric: "go_goroutines", unit: "goroutines", scale: 1, sway: 10},
	{metric: "go_gc_heap_live_bytes", unit: "MiB of live heap", scale: mebibyte, share: 0.1, sway: 1.5},
	{metric: "process_resident_memory_bytes", unit: "MiB resident", scale: mebibyte, share: 0.1, sway: 4},
}

// flat compares the medians of the second and the last fifth of the samples. The first is warm-up.
func (g gauge) flat(samples []float64) (summary string, _ error) {
	median := func(fifth int) float64 {
		part := slices.Sorted(slices.Values(samples[fifth*len(samples)/5 : (fifth+1)*len(samples)/5]))
		return part[len(part)/2] / g.scale
	}
	early, late := median(1), median(4)
	summary = fmt.Sprintf("%.1f to %.1f %s", early, late, g.unit)
	switch {
	case early == 0:
		return summary, errors.New("there is no metric " + g.metric)
	// The short run is over before the processes have warmed up.
	case late > early*(1+g.share)+length(2*g.sway, g.sway):
		return summary, errors.New("not flat: " + summary)
	}
	return summary, nil
}

func TestMemoryAndGoroutinesStayFlat(t *testing.T) {
	faults := newInjector(t)
	f := begin(t, faults.setting(t))
	f.awaitStarted(t)
	faults.fail(0.02) // a leak is likeliest on the paths of errors
	users := startStream(t, residents, everyday)
	users.await(t, 10)

	samples, began := map[string][]float64{}, time.Now()
	count, period := length(25, 120), length(100*time.Millisecond, 5*time.Second)
	for i := range count {
		time.Sleep(time.Until(began.Add(time.Duration(i+1) * period)))
		for _, controller := range f.running {
			metrics := controller.Metrics(t)
			for _, g := range gauges {
				samples[controller.User+g.metric] = append(samples[controller.User+g.metric], metrics.Sum(g.metric))
			}
		}
	}
	users.stop()
	faults.stop()
	actions, _ := users.progress()
	reconciles, _ := f.reconciles(t)
	t.Logf("%d actions and %v reconciles in %s, with the faults %v", actions, reconciles, time.Since(began).Round(time.Second), faults.counts())
	for i, controller := range f.running {
		for _, g := range gauges {
			summary, err := g.flat(samples[controller.User+g.metric])
			if t.Logf("%s: %s", ownerKinds[i].controller, summary); err != nil {
				t.Errorf("%s: %v", ownerKinds[i].controller, err)
			}
		}
	}
	f.checkInvariants(t)
}
