// Package activity probes tenants' servers, and counts how long each has been seen idle. It limits the time and
// memory that a probe may use, and where a server may redirect it.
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
	promptPlaces = 48
	slowPlaces   = 16
	// If a probe takes this long, that server's next one waits for a slow place, where it can delay only other
	// slow servers.
	slowProbe = 2 * time.Second
	// An older answer, as after a backlog, may miss that the user is back.
	answerLifetime = 30 * time.Second
)

// Answer is what a probe found.
type Answer struct {
	Observation
	// Err says why the observation is incomplete. Its text stays the same from one attempt to the next.
	Err error
}

// Probe asks a server once, and sets its own timeout.
type Probe func(context.Context) Answer

// Result is a finished probe, with its times by the wall clock.
type Result struct {
	Answer
	Start, End time.Time
}

// Target is a server, as a reconcile finds it.
type Target struct {
	Run  Run
	Rule Rule
	// Probe is nil while the server cannot answer.
	Probe Probe
	// Wait is the time before the first probe, and before the first after a nil Probe.
	Wait time.Duration
	// Stored is called for a server that the scheduler does not know yet.
	Stored func() Stored
}

// Verdict is what is known of a server.
type Verdict struct {
	// Last is the latest probe, and Success the latest that did not fail. Each is nil until there is one.
	Last, Success *Result
	// Record, unless it is empty, belongs in [ClockAnnotation].
	Record string
	// Idle is the count at the last answer, and IdleTime that of the rule.
	Idle, IdleTime time.Duration
	// Began is when the pod was first followed, and Active its last activity that this process saw, or zero.
	Began, Active time.Time
	// Running is the time since Began.
	Running time.Duration
	// Cull says that a probe has just found the server idle for the rule's whole time.
	Cull bool
}

// Scheduler probes the servers of one kind outside reconcile, and keeps their counts. It is a source for the
// owners' controller, and probes nothing unless that has started it.
type Scheduler struct {
	// Store, if set, gets each new verdict, and reports whether the owner needs a reconcile. By default that is so
	// if the record or the cause of a failure has changed, or for a cull.
	Store func(ctx context.Context, owner types.NamespacedName, verdict Verdict) (needsReconcile bool)

	kind string
	wall func() time.Time
	born instant
	// prompt and slow hold a token for each running probe.
	prompt, slow chan struct{}
	// revoked gets a signal when a proved count has started over.
	revoked chan struct{}

	mutex   sync.Mutex
	servers map[types.NamespacedName]*server
	// launch is nil until the start.
	launch func(types.NamespacedName, *booking)
}

type server struct {
	clock clock
	rule  Rule
	probe Probe
	began instant
	state State

	last, success *Result
	// asked is the start of the last probe, and notBefore the end of the target's wait. Both are monotonic.
	asked, notBefore time.Time
	took             time.Duration
	// next is the probe that waits or runs, or nil.
	next *booking
	// pending is set from a result that needs a reconcile until that has come.
	pending bool
}

type booking struct {
	due     time.Time
	timer   *time.Timer
	place   chan struct{}
	running bool
}

// NewScheduler returns the scheduler for a kind, which names it in metrics. wall is [time.Now], except in tests.
func NewScheduler(kind string, wall func() time.Time) *Scheduler {
	s := &Scheduler{
		kind: kind, wall: wall, servers: map[types.NamespacedName]*server{},
		prompt: make(chan struct{}, promptPlaces), slow: make(chan struct{}, slowPlaces), revoked: make(chan struct{}, 1),
	}
	s.born = s.now()
	return s
}

func (s *Scheduler) now() instant { return instant{mono: time.Now(), wall: s.Now()} }

// Now returns the time by the wall clock.
func (s *Scheduler) Now() time.Time { return s.wall().Round(0) }

// Until returns the time left before a stored deadline. It ignores the forward steps that the wall clock has made
// in this process's life.
func (s *Scheduler) Until(deadline time.Time) time.Duration {
	return max(deadline.Sub(s.Now()), deadline.Sub(s.born.wall.Add(time.Since(s.born.mono))))
}

// Start lets probes run until ctx ends. The controller calls it.
func (s *Scheduler) Start(ctx context.Context, owners workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.launch = func(owner types.NamespacedName, booked *booking) {
		if s.run(ctx, owner, booked) {
			owners.Add(reconcile.Request{NamespacedName: owner})
		}
	}
	return nil
}

// String names the scheduler in the controller's log.
func (s *Scheduler) String() string { return "activity probes" }

// Follow keeps the owner's server probed, and never waits for it. It asks for a cull at most once for each probe.
func (s *Scheduler) Follow(owner types.NamespacedName, target Target) Verdict {
	var stored Stored
	if _, known := s.Peek(owner); !known {
		stored = target.Stored() // which may ask the API server
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	followed := s.enter(owner, target, stored)
	followed.rule, followed.probe = target.Rule, target.Probe
	if target.Probe == nil {
		followed.pause()
		followed.last, followed.notBefore = nil, time.Time{}
		return followed.verdict()
	}
	if wanted := time.Now().Add(target.Wait); followed.notBefore.IsZero() || wanted.Before(followed.notBefore) {
		followed.notBefore = wanted
	}
	verdict := followed.verdict()
	verdict.Cull = verdict.Cull && followed.pending
	followed.pending = false
	s.book(owner, followed)
	return verdict
}

// enter returns the owner's server, with a clock for the target's run.
func (s *Scheduler) enter(owner types.NamespacedName, target Target, stored Stored) *server {
	followed := s.servers[owner]
	if followed == nil || followed.clock.run.Pod != target.Run.Pod {
		if followed != nil {
			followed.pause()
		}
		now := s.now()
		followed = &server{clock: resume(target.Run, stored, target.Rule, now), began: now, state: stored.State}
		if !stored.Began.IsZero() {
			followed.began = instant{mono: now.mono.Add(stored.Began.Sub(now.wall)), wall: stored.Began}
		}
		s.servers[owner] = followed
	}
	if followed.clock.run.Restarts != target.Run.Restarts {
		followed.pause() // an answer of the last run says nothing about this one
	}
	defer s.noteRevoked(followed, followed.clock.proved())
	followed.clock.enter(target.Run)
	if target.Rule.Unwatched {
		followed.clock.idle = 0
	}
	return followed
}

func (s *Scheduler) noteRevoked(followed *server, provedBefore time.Duration) {
	if followed.clock.proved() < provedBefore {
		select {
		case s.revoked <- struct{}{}:
		default:
		}
	}
}

// Peek returns what is known of the owner's server, if anything.
func (s *Scheduler) Peek(owner types.NamespacedName) (_ Verdict, known bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if followed := s.servers[owner]; followed != nil {
		return followed.verdict(), true
	}
	return Verdict{}, false
}

// Pause ends the owner's probes until the next [Scheduler.Follow], and keeps its count.
func (s *Scheduler) Pause(owner types.NamespacedName) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if followed := s.servers[owner]; followed != nil {
		followed.pause()
		followed.probe = nil
	}
}

// Forget ends the owner's probes and its count.
func (s *Scheduler) Forget(owner types.NamespacedName) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if followed := s.servers[owner]; followed != nil {
		followed.pause()
		delete(s.servers, owner)
	}
}

// pause also discards the answer of a probe that is running.
func (f *server) pause() {
	if f.next != nil {
		f.next.timer.Stop()
	}
	f.next, f.pending = nil, false
}

func (f *server) verdict() Verdict {
	counted := f.last != nil && (f.last.Err == nil || f.rule.CountsFailures)
	return Verdict{
		Last: f.last, Success: f.success, Record: f.clock.record.text, Idle: f.clock.idle, IdleTime: f.rule.IdleTime,
		Began: f.began.wall, Running: time.Since(f.began.mono), Active: f.clock.active,
		// The server may have been used while its answer was on the way.
		Cull: counted && f.clock.idle-f.took >= f.rule.IdleTime && time.Since(f.asked) < answerLifetime,
	}
}
