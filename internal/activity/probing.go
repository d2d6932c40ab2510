package activity

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// book sets a timer for the server's next probe, so no goroutine exists until that is due.
func (s *Scheduler) book(owner types.NamespacedName, followed *server) {
	due, launch := followed.due(), s.launch
	if launch == nil || followed.next != nil && (followed.next.running || followed.next.due.Equal(due)) {
		return
	}
	if followed.next != nil {
		followed.next.timer.Stop()
	}
	booked := &booking{due: due, place: s.prompt}
	if followed.took >= slowProbe {
		booked.place = s.slow
	}
	booked.timer = time.AfterFunc(time.Until(due), func() { launch(owner, booked) })
	followed.next = booked
}

func (f *server) due() time.Time {
	switch {
	case f.last == nil:
		return f.notBefore
	case f.last.Err != nil:
		return f.asked.Add(f.rule.Retry)
	}
	return f.asked.Add(f.rule.Interval)
}

// run carries out a booking, and reports whether the owner needs a reconcile.
func (s *Scheduler) run(ctx context.Context, owner types.NamespacedName, booked *booking) (needsReconcile bool) {
	select {
	case booked.place <- struct{}{}:
		defer func() { <-booked.place }()
	case <-ctx.Done():
		return false
	}
	var probe Probe
	s.ifBooked(owner, booked, func(followed *server) { probe, booked.running = followed.probe, true })
	if probe == nil || ctx.Err() != nil {
		return false
	}
	start := s.now()
	answer := probe(ctx)
	end := s.now()

	var verdict Verdict
	if ctx.Err() != nil || !s.ifBooked(owner, booked, func(followed *server) {
		defer s.noteRevoked(followed, followed.clock.proved())
		needsReconcile = followed.take(answer, start, end)
		verdict = followed.verdict()
	}) {
		return false
	}
	if s.Store != nil {
		needsReconcile = s.Store(ctx, owner, verdict)
	}
	s.ifBooked(owner, booked, func(followed *server) {
		// While a reconcile is overdue, the server's address may have become someone else's.
		overdue := followed.pending
		needsReconcile = needsReconcile || overdue
		followed.next, followed.pending = nil, needsReconcile
		if !overdue {
			s.book(owner, followed)
		}
	})
	return needsReconcile
}

// ifBooked calls change under the lock, unless the booking has been cancelled.
func (s *Scheduler) ifBooked(owner types.NamespacedName, booked *booking, change func(*server)) (called bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	followed := s.servers[owner]
	if followed == nil || followed.next != booked {
		return false
	}
	change(followed)
	return true
}

// take counts an answer, and reports whether it changes the record or the cause of a failure, or calls for a cull.
func (f *server) take(answer Answer, start, end instant) (news bool) {
	before := f.verdict()
	active := false
	if answer.Err == nil || f.rule.CountsFailures {
		active = f.clock.observe(end, answer.Observation, f.rule)
	}
	// Of up to 2,000 timestamps, only the latest is shown.
	if len(answer.Times) > 1 {
		answer.Times = []time.Time{answer.Latest()}
	}
	f.last = &Result{Answer: answer, Start: start.wall, End: end.wall}
	f.asked, f.took = start.mono, end.mono.Sub(start.mono)
	switch {
	case answer.Err != nil || f.rule.Unwatched && !active:
		f.state = Unknown
	case active:
		f.state = Active
	default:
		f.state = Idle
	}
	if answer.Err == nil {
		f.success = f.last
	}
	after := f.verdict()
	return before.Last == nil || before.Last.Cause() != after.Last.Cause() || before.Record != after.Record || after.Cull
}

// Cause returns the text of the error, or "".
func (a Answer) Cause() string {
	if a.Err == nil {
		return ""
	}
	return a.Err.Error()
}
