package activity

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

// world is one server and its culler, on a simulated clock.
type world struct {
	random *rand.Rand
	now    time.Time
	rule   Rule

	// The server's clock is off by skew. A forgetful one shows only work that is going on.
	skew      time.Duration
	forgetful bool
	used      time.Time

	// A Notebook's culler has a heartbeat, and a Workspace's has the time of its last probe.
	heartbeat bool
	clock     *Clock
	outages   []Outage
	lease     coordinationv1.Lease
	record    string
	answered  time.Time
	written   time.Time
}

func newWorld(seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &world{random: random, now: noon, used: noon, heartbeat: seed%2 == 0, forgetful: seed%3 == 0}
	w.rule = Rule{Interval: time.Minute, IdleTime: time.Duration(20+random.IntN(200)) * time.Minute}
	w.skew = []time.Duration{0, 0, -40 * time.Second, -30 * time.Minute, -72 * time.Hour, 30 * time.Minute, 72 * time.Hour}[random.IntN(7)]
	if w.heartbeat {
		w.rule.Lag = MaxLag
	}
	w.start()
	return w
}

// start is a new process, which knows only what is stored.
func (w *world) start() {
	if w.heartbeat {
		w.clock, w.outages = NewClock("run", w.record, time.Time{}, w.now), withOutage(&w.lease, w.now)
		text, _ := json.Marshal(w.outages)
		w.lease.Annotations = map[string]string{outagesAnnotation: string(text)}
	} else {
		w.clock = NewClock("run", w.record, w.answered, w.now)
	}
}

// pass lets time go by, in which the server may be used at any moment.
func (w *world) pass(length time.Duration, used bool) {
	if used {
		w.used = w.now.Add(time.Duration(1 + w.random.Int64N(int64(length))))
	}
	w.now = w.now.Add(length)
}

func (w *world) beat() {
	w.lease.Spec.RenewTime = new(metav1.NewMicroTime(w.now))
}

func (w *world) probe(t *testing.T) (cull bool) {
	seen := Observation{Times: []time.Time{w.used.Add(w.skew)}}
	if w.forgetful {
		seen = Observation{Busy: w.now.Sub(w.used) < w.rule.Interval}
	}
	active := w.clock.Observe(w.now, seen, w.rule)
	if record := w.clock.Record(w.rule); record != w.record {
		if active && w.now.Sub(w.written) < w.rule.Lag && w.answered.Equal(w.now.Add(-w.rule.Interval)) {
			t.Fatalf("activity is written again after %s", w.now.Sub(w.written))
		}
		if w.record = record; active {
			w.written = w.now
		}
	}
	w.answered = w.now
	return w.clock.Idle(w.now, w.rule, w.outages)
}

func TestAServerIsCulledOnceItWasSeenIdleForLongEnoughAndNeverSooner(t *testing.T) {
	var culls, cullsAfterRestarts int
	for seed := range uint64(3000) {
		w := newWorld(seed)
		chance := func(in int) bool { return w.random.IntN(in) == 0 }
		// watched is the time between probes that found nothing, since the last activity or long gap.
		var watched, allowance time.Duration
		var working, restarted bool
		for range 3000 {
			working = working != chance(map[bool]int{true: 20, false: 150}[working])
			lastAnswer, usedBefore := w.answered, w.used
			// No probe can learn what a forgetful server did in a short gap.
			unseenWork := chance(3) && !w.forgetful
			switch {
			case chance(400): // an outage, or culling is off
				w.pass(time.Duration(30+w.random.IntN(3000))*time.Minute, chance(2))
				w.start()
			case chance(25): // a restart
				w.pass(time.Duration(1+w.random.IntN(90))*time.Second, unseenWork && chance(10))
				w.start()
				// It resumes from a record that may lag, and may take the server for active once.
				allowance, restarted = 3*w.rule.Lag, true
				if chance(20) { // the new process cannot reach the server for long
					w.pass(time.Duration(30+w.random.IntN(300))*time.Minute, chance(2))
				}
			case chance(399): // probes fail for long
				w.pass(time.Duration(30+w.random.IntN(300))*time.Minute, chance(2))
			case chance(24): // one fails
				w.pass(w.rule.Interval, unseenWork && chance(10))
			}
			w.pass(w.rule.Interval, working && !chance(3))
			w.beat()

			if watched += w.rule.Interval; !w.used.Equal(usedBefore) || w.now.Sub(lastAnswer) > 30*time.Minute {
				watched, allowance, restarted = 0, 0, false
			}
			cull := w.probe(t)
			switch {
			case cull && w.now.Sub(w.used) < w.rule.IdleTime:
				t.Fatalf("seed %d: culled %s after its last use, under %+v", seed, w.now.Sub(w.used), w.rule)
			case cull && watched < w.rule.IdleTime-2*w.rule.Lag-10*w.rule.Interval:
				t.Fatalf("seed %d: culled after %s were watched, under %+v", seed, watched, w.rule)
			case !cull && watched > w.rule.IdleTime+allowance+w.rule.Interval:
				t.Fatalf("seed %d: spared after %s were watched, under %+v", seed, watched, w.rule)
			}
			if cull {
				if culls++; restarted {
					cullsAfterRestarts++
				}
				break
			}
		}
	}
	if culls < 2500 || cullsAfterRestarts < 1000 {
		t.Errorf("the runs have only %d culls, %d of them after a restart", culls, cullsAfterRestarts)
	}
}

func TestAnIdleServerIsNotWrittenAgainEvenByTheNextProcess(t *testing.T) {
	w := newWorld(2)
	run := func(probes int, used bool) {
		for range probes {
			w.pass(w.rule.Interval, used)
			w.beat()
			w.probe(t)
		}
	}
	run(13, true)
	run(6, false)
	settled := w.record
	run(5, false)
	w.start()
	if run(5, false); w.record != settled {
		t.Errorf("%s became %s", settled, w.record)
	}
}

func TestARecordThatCannotBeTrueStartsTheCountOver(t *testing.T) {
	rule := Rule{Interval: time.Minute, IdleTime: time.Hour}
	for record, resumed := range map[string]bool{
		`{"run":"run","since":"2026-01-01T00:00:00Z"}`:     true,
		`{"run":"another","since":"2026-01-01T00:00:00Z"}`: false,
		`{"run":"run","since":"2099-01-01T00:00:00Z"}`:     false,
		`{"run":"run"}`: false, "": false, "yesterday": false,
	} {
		clock := NewClock("run", record, time.Time{}, noon)
		clock.Observe(noon, Observation{}, rule)
		if clock.Idle(noon, rule, nil) != resumed || !clock.Idle(noon.Add(time.Hour), rule, nil) {
			t.Errorf("%q counts from %s", record, clock.Since())
		}
	}
}
