package activity

import (
	"slices"
	"time"
)

const (
	// A restart of the controller, with a new image to pull and a lease to wait for, takes less than this.
	restartTime = 5 * time.Minute
	// On a busy node, a probe may be this late however short its interval.
	usualDelay = 5 * time.Second
	// A server notes its own start as activity. The kubelet reports whole seconds.
	startSlack = 2 * time.Second

	// MaxLag bounds [Rule.Lag].
	MaxLag = 5 * time.Minute
)

// Observation is what a server said about its use.
type Observation struct {
	// Busy says that the server is in use right now.
	Busy bool
	// Times are its last activities, by its own clock. They are nil if the answer is of a kind that
	// has none, and empty if the server lists no kernel.
	Times []time.Time
	// Started is when the server started, by its own clock, if it says so.
	Started time.Time
}

// Latest returns the latest of the times, or the zero time.
func (o Observation) Latest() time.Time {
	if len(o.Times) == 0 {
		return time.Time{}
	}
	return slices.MaxFunc(o.Times, time.Time.Compare)
}

// Rule says how often a server is probed, and when it is idle.
type Rule struct {
	// Interval is the time from the start of a successful probe to the next, and Retry that from a failed one.
	Interval, Retry time.Duration
	IdleTime        time.Duration
	// Lag is how far the stored record may fall behind, which saves writes. It is at most [MaxLag]. A controller
	// restart delays a cull by up to twice that, and never makes one earlier.
	Lag time.Duration
	// CountsFailures takes a failed probe for an idle server.
	CountsFailures bool
	// Unwatched says that the server can be used in ways that no probe sees, so it is never found idle.
	Unwatched bool
	// RecordsGaps changes the record whenever the count starts over, and not only on activity. It is for an owner
	// whose [Proof] can be too long, so that only the record keeps a gap out of a resumed count.
	RecordsGaps bool
}

// credit returns how much of the time since the last answer counts as idle. A missed probe does not count. A
// long gap may hide activity, so the count must start over.
func (r Rule) credit(sinceAnswer, watched time.Duration) (idle time.Duration, longGap bool) {
	missed := sinceAnswer - r.Interval
	if missed <= max(r.Interval/2, usualDelay) {
		return watched, false
	}
	return min(watched, r.Interval), r.isLong(missed)
}

func (r Rule) isLong(gap time.Duration) bool {
	return gap > min(r.IdleTime/2, max(2*r.Interval, restartTime))
}

// instant is one moment on two clocks. Lengths of time come from mono, which no step of the wall clock moves.
// wall is for what is stored or shown.
type instant struct{ mono, wall time.Time }

// clock adds up how long probes have found one server idle. It never compares the server's timestamps with the
// controller's time, since either clock may be wrong. A changed timestamp counts as activity at the time of the
// probe that found it.
type clock struct {
	run Run
	// idle is the count at seen, which is the last answer, or the moment at which the count was resumed.
	idle time.Duration
	seen instant
	// counting is set once there is an answer or a proof to count from.
	counting bool
	// gap is the time before seen that an earlier process did not watch, and down the time since the last answer
	// in which the server did not run.
	gap, down time.Duration
	// digest is a checksum of the timestamps that the server last reported, and is zero before it reports any.
	digest uint64
	// restarted is set from a clean exit until the server has reported its new timestamps.
	restarted bool
	// active is the last activity that this process saw, by the wall clock.
	active time.Time

	record record
	// covered is the moment until which activity does not change the record.
	covered time.Time
}

// busyDigest differs from the digest of any timestamps. So the probe after a busy one also counts as activity,
// since the work may have gone on until then.
const busyDigest = 1

// resume goes on with a stored count as far as it is proved.
func resume(run Run, stored Stored, rule Rule, now instant) clock {
	c := clock{run: run}
	r, readable := parseRecord(stored.Record)
	if !readable || r.Run != run.id() && !run.continues(r.Run) {
		return c
	}
	c.record, c.digest, c.seen = r, r.Digest, now
	// A proof from the future shows a clock that was set back, by an unknown amount.
	idle, gap := min(stored.Proof.Idle, stored.Proof.At.Sub(r.Since)), now.wall.Sub(stored.Proof.At)
	if idle > 0 && gap > -usualDelay {
		c.idle, c.gap, c.counting = idle, max(0, gap), true
	}
	if ahead := r.Since.Sub(now.wall); c.idle == 0 && ahead > 0 {
		c.covered = now.mono.Add(min(ahead, rule.Lag))
	}
	if r.Run != run.id() {
		c.restarted, c.down = true, run.Downtime
	}
	return c
}

// enter starts the count over for a new run, unless the last one ended cleanly.
func (c *clock) enter(run Run) {
	switch {
	case run.Pod == c.run.Pod && run.Restarts == c.run.Restarts:
	case run.continues(c.run.id()):
		c.restarted = true
	default:
		*c = clock{}
	}
	c.run = run
	if c.restarted && run.Downtime > 0 {
		c.down = run.Downtime
	}
}

// observe takes an answer, and reports whether it shows new activity.
func (c *clock) observe(at instant, seen Observation, rule Rule) (active bool) {
	first := c.seen.mono.IsZero()
	changed := c.compare(seen)
	active = seen.Busy || changed && !first

	// Nobody can use a server that is down, so that time hides nothing. It does not count either.
	watched := at.mono.Sub(c.seen.mono) - c.down
	credit, longGap := rule.credit(watched+c.gap, max(0, watched))
	afterGap := !c.counting || longGap
	if afterGap || active || rule.Unwatched {
		c.idle = 0
	} else {
		c.idle += credit
	}
	if active {
		c.active = at.wall
		// The server's own time is more exact, if it is plausible.
		if own := seen.Latest(); !seen.Busy && own.After(c.seen.wall) && own.Before(at.wall) {
			c.active = own
		}
	}
	c.seen, c.gap, c.down, c.counting = at, 0, 0, true
	c.updateRecord(active || first || afterGap && rule.RecordsGaps, rule)
	return active
}

// compare takes over the answer's digest, and reports whether the server was used since the last one.
func (c *clock) compare(seen Observation) (changed bool) {
	before, restarted := c.digest, c.restarted
	switch {
	case seen.Busy:
		c.digest = busyDigest
	case seen.Times != nil:
		c.digest = digestOf(seen.Times)
	}
	c.restarted = false
	// A server that has started again has new timestamps, even if nobody has used it.
	unused := !seen.Latest().After(c.run.Started.Add(startSlack)) || !seen.Latest().After(seen.Started)
	if restarted && unused && before != busyDigest {
		if c.record.Digest == before && !seen.Busy {
			c.record = c.record.with(c.run, c.digest)
		}
		return false
	}
	return c.digest != before
}

// updateRecord changes the record at most once in the rule's lag, and leaves that of an idle server as it is.
func (c *clock) updateRecord(startsOver bool, rule Rule) {
	// With an old digest, the next process would take the server for active.
	if c.seen.mono.After(c.covered) && (startsOver || c.digest != c.record.Digest) {
		c.covered = c.seen.mono.Add(rule.Lag)
		c.record = record{Since: c.seen.wall.Add(rule.Lag).UTC()}.with(c.run, c.digest)
	}
	if c.record.Run != c.run.id() {
		c.record = c.record.with(c.run, c.record.Digest)
	}
}

// proved returns the part of the count in which any activity would have changed the record.
func (c *clock) proved() time.Duration { return max(0, min(c.idle, c.seen.mono.Sub(c.covered))) }

func digestOf(times []time.Time) uint64 {
	// A sum does not depend on the order of the list. The offset keeps it apart from zero and busyDigest.
	digest := busyDigest + 1 + uint64(len(times))
	for _, at := range times {
		digest += uint64(at.UnixMicro()) << 12
	}
	return digest
}
