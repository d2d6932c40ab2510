package activitytest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
)

// Run runs a test in a world of its own.
func Run(t *testing.T, name string, kind Kind, test func(*testing.T, *World)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, NewWorld(t, kind)) }) })
}

// putBack sets the record as applying an old export does.
func (w *World) putBack(record string) {
	owner := &unstructured.Unstructured{}
	if err := w.Get(context.Background(), Owner, owner); err != nil {
		w.t.Fatal(err)
	}
	if err := unstructured.SetNestedField(owner.Object, record, "metadata", "annotations", activity.ClockAnnotation); err != nil {
		w.t.Fatal(err)
	}
	w.Put(owner)
}

func (w *World) work() {
	w.setBusy(true)
	w.Pass(Interval)
	w.setBusy(false)
}

// StartsOver tests what must start the count over, even if the controller restarts right after it.
func StartsOver(t *testing.T, kind Kind) {
	for name, happen := range map[string]func(*World){
		"a long unready time": func(w *World) {
			w.setReady(corev1.ConditionFalse)
			w.Pass(IdleTime)
			w.crash()
			w.setReady(corev1.ConditionTrue)
		},
		"work whose record was refused": func(w *World) {
			w.refuse(true, false)
			w.work()
			w.crash()
			w.refuse(false, false)
		},
		"work whose record was replaced by an old one": func(w *World) {
			old := w.annotation(activity.ClockAnnotation)
			w.work()
			w.putBack(old)
		},
		"work whose proof was refused": func(w *World) {
			w.refuse(false, true)
			w.work()
			w.crash()
			w.refuse(false, false)
		},
		"a crash of the server": func(w *World) { w.exit(1, 10*time.Second) },
		"a clean exit, and use before the next probe": func(w *World) {
			w.editServer(func(s *server) { s.forgetful, s.failing = nil, true })
			w.exit(0, 10*time.Second)
			w.Pass(10 * time.Second)
			w.setBusy(true)
			w.setBusy(false)
			w.editServer(func(s *server) { s.failing = false })
		},
		"an outage":           func(w *World) { w.crash(); w.Pass(time.Hour) },
		"a clock set forward": func(w *World) { w.crash(); w.Step(time.Hour) },
		"a clock set back":    func(w *World) { w.crash(); w.Step(-time.Hour) },
	} {
		Run(t, name, kind, func(t *testing.T, w *World) {
			w.editServer(func(s *server) { s.forgetful = []time.Time{} })
			w.Pass(IdleTime - 3*Interval)
			happen(w)
			w.Restart(2 * time.Second)
			if took := w.UntilCulled(); took < IdleTime || took > IdleTime+3*Interval {
				t.Errorf("it is culled %s later", took)
			}
		})
	}
}

// GoesOn tests what must neither start the count over nor shorten it.
func GoesOn(t *testing.T, kind Kind) {
	for name, happen := range map[string]func(*World){
		"a restart":                    func(w *World) { w.Restart(20 * time.Second) },
		"two restarts":                 func(w *World) { w.Restart(time.Second); w.Restart(time.Second) },
		"a clock set forward":          func(w *World) { w.Step(time.Hour) },
		"a clock set back":             func(w *World) { w.Step(-time.Hour) },
		"a clean exit":                 func(w *World) { w.exit(0, 5*time.Minute) },
		"a clean exit, then a restart": func(w *World) { w.exit(0, time.Second); w.Pass(2 * Interval); w.Restart(time.Second) },
		"a clean exit in a restart":    func(w *World) { w.crash(); w.exit(0, time.Second); w.start() },
	} {
		Run(t, name, kind, func(t *testing.T, w *World) {
			began := time.Now()
			for !w.Culled() && time.Since(began) < 2*IdleTime {
				happen(w)
				w.Pass(10 * Interval)
				if w.Culled() && time.Since(began) < IdleTime {
					t.Fatalf("it is culled within %s", time.Since(began))
				}
			}
			if !w.Culled() {
				t.Error("it is not culled")
			}
		})
	}
}

// WritesLittle tests that an idle server's owner is neither written nor reconciled, and how often a busy one's is
// in an hour. An outage may cost outageWrites. Writes of the status are not counted.
func WritesLittle(t *testing.T, kind Kind, outageWrites, busyWrites int, busyReconciles int64) {
	Run(t, "idle", kind, func(t *testing.T, w *World) {
		w.Pass(10 * Interval)
		writes, reconciles := w.writes, w.Reconciles.Load()
		w.Pass(10 * Interval)
		w.Restart(time.Second)
		w.Pass(10 * Interval)
		w.Restart(time.Hour)
		w.Pass(10 * Interval)
		// Each start reconciles it, and so may each process's first answer.
		if w.writes != writes+outageWrites || w.Reconciles.Load() > reconciles+4 {
			t.Errorf("%d writes and %d reconciles", w.writes-writes, w.Reconciles.Load()-reconciles)
		}
	})
	Run(t, "busy", kind, func(t *testing.T, w *World) {
		w.setBusy(true)
		w.Pass(10 * Interval)
		writes, reconciles := w.writes, w.Reconciles.Load()
		w.Pass(time.Hour)
		if writes = w.writes - writes; writes == 0 || writes > busyWrites || w.Reconciles.Load()-reconciles > busyReconciles {
			t.Errorf("%d writes and %d reconciles", writes, w.Reconciles.Load()-reconciles)
		}
	})
}

// NeverCullsEarly throws random faults at the culler.
func NeverCullsEarly(t *testing.T, kind Kind) {
	const worlds = 150
	var amidFaults int
	for seed := range uint64(worlds) {
		Run(t, fmt.Sprint("seed ", seed), kind, func(t *testing.T, w *World) {
			faults := newFaults(w, seed)
			for i := 0; i < 150 && !w.Culled(); i++ {
				faults.next()
			}
			if w.Culled() {
				amidFaults++
			}
			faults.end()
			if took := w.UntilCulled(); took > IdleTime+4*Interval {
				t.Errorf("it is still spared %s after the last fault", took)
			}
			// No probe follows the cull.
			w.editServer(func(s *server) {
				if s.watched < IdleTime {
					t.Errorf("it is culled after probes found it idle for %s", s.watched)
				}
			})
		})
	}
	if amidFaults < worlds/5 {
		t.Errorf("only %d culls came amid faults", amidFaults)
	}
}

type faults struct {
	*World
	random *rand.Rand
	// If a forgetful server's record and its proof are both lost, no culler can know of its work.
	ofRecords, ofProofs bool
	records             []string
}

func newFaults(w *World, seed uint64) *faults {
	f := &faults{World: w, random: rand.New(rand.NewPCG(seed, 0)), ofRecords: seed%3 != 1, ofProofs: seed%3 != 2, records: []string{""}} //nolint:gosec // repeatable
	w.editServer(func(s *server) {
		s.skew = []time.Duration{0, -40 * time.Second, -72 * time.Hour, 72 * time.Hour}[f.random.IntN(4)]
		if seed%3 != 0 {
			s.forgetful = []time.Time{s.started}[:seed%2]
		}
	})
	return f
}

func (f *faults) upTo(length time.Duration) time.Duration {
	return time.Duration(1 + f.random.Int64N(int64(length)))
}

// next lets one thing happen, and then about one probe.
func (f *faults) next() {
	f.records = append(f.records, f.annotation(activity.ClockAnnotation))
	gap := f.upTo([]time.Duration{2 * Interval, 2 * Interval, 2 * Interval, 40 * Interval}[f.random.IntN(4)])
	switch f.random.IntN(200) {
	case 0:
		f.work()
	case 1, 2: // the culler sees work, and is gone before it can put a write right
		f.refuse(f.ofRecords, f.ofProofs)
		f.work()
		f.Restart(f.upTo(Interval))
		f.refuse(false, false)
	case 3, 4, 5, 6, 7, 8:
		f.Restart(gap)
	case 9, 10, 11:
		f.refuse(f.ofRecords, f.ofProofs)
	case 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29:
		f.refuse(false, false)
	case 30, 31, 32:
		if f.ofRecords {
			f.putBack(f.records[f.random.IntN(len(f.records))])
		}
		f.Restart(f.upTo(Interval))
	case 33, 34:
		f.setReady(corev1.ConditionFalse)
		f.Pass(gap)
		f.setReady(corev1.ConditionTrue)
		f.Restart(f.upTo(Interval))
	case 35, 36:
		f.editServer(func(s *server) { s.failing = true })
		f.Pass(gap)
		f.editServer(func(s *server) { s.failing = false })
	case 37, 38, 39:
		f.Step(f.upTo([]time.Duration{Interval, 72 * time.Hour}[f.random.IntN(2)]))
	case 40, 41:
		f.Step(-f.upTo([]time.Duration{Interval, 72 * time.Hour}[f.random.IntN(2)]))
	}
	f.Pass(f.upTo(2 * Interval))
}

func (f *faults) end() {
	f.refuse(false, false)
	f.Reconcile()
}
