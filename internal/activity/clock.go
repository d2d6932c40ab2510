package activity

import (
	"encoding/json"
	"time"
)

// ClockAnnotation holds [Clock.Record] on a Notebook or Workspace.
const ClockAnnotation = "notebooks.kubeflow.org/idle-clock"

// A restart of the controller, with a new image to pull and a lease to wait for, takes less than this.
const restartTime = 5 * time.Minute

// On a busy node, a probe may be this late however short its interval.
const usualDelay = 5 * time.Second

// MaxLag bounds [Rule.Lag].
const MaxLag = 5 * time.Minute

// Observation is a server's answer to one probe.
type Observation struct {
	// Busy says that the server is in use right now.
	Busy bool
	// Times are its last activities, by its own clock. They are nil if the answer is of a kind that
	// has none, and empty if the server lists no kernel.
	Times []time.Time
}

// Rule says when a server is idle.
type Rule struct {
	// Interval is the time between two probes.
	Interval time.Duration
	IdleTime time.Duration
	// Lag is how far the stored record may fall behind, which saves writes. It is at most [MaxLag]. A controller
	// restart delays a cull by up to twice that, and never makes one earlier.
	Lag time.Duration
}

// excuse returns the new start of the idle time, after a gap up to end in which the culler could not probe the
// server. A short gap is not counted as idle. A long one may hide activity, so the idle time starts over.
func (r Rule) excuse(since time.Time, blind time.Duration, end time.Time) time.Time {
	switch {
	case !end.After(since):
		return since
	case blind > min(r.IdleTime/2, max(2*r.Interval, restartTime)):
		return end
	}
	return earliest(since.Add(blind), end)
}

// Clock measures how long probes have found one server idle. It never compares the server's timestamps with
// the controller's time, since the server's clock may be wrong. A changed timestamp counts as activity at the
// time of the probe that found it.
type Clock struct {
	run string
	// since is the start of the idle time, seen is the last successful probe, and active is the last probe that
	// found activity.
	since, seen, active time.Time
	// digest is a checksum of the timestamps that the server last reported, and is zero before it reports any.
	digest uint64
	stored record
}

// busyDigest differs from the digest of any timestamps. So the probe after a busy one also counts as activity,
// since the work may have gone on until then.
const busyDigest = 1

// record is stored in [ClockAnnotation], so that the idle time survives a controller restart. Activity before
// Since causes no new write, so the next process must count from Since.
type record struct {
	Run    string    `json:"run"`
	Since  time.Time `json:"since"`
	Digest uint64    `json:"digest,omitempty,string"`
}

// NewClock resumes the idle time from a stored record, if that is of the same run of the server. lastSeen is
// the last successful probe, or zero if the caller accounts for the gap until now in another way.
func NewClock(run, stored string, lastSeen, now time.Time) *Clock {
	var r record
	if json.Unmarshal([]byte(stored), &r) != nil || r.Run != run || r.Since.IsZero() || r.Since.After(now.Add(2*MaxLag)) {
		return &Clock{run: run}
	}
	if lastSeen.IsZero() {
		lastSeen = now // the first answer may be long in coming
	}
	return &Clock{run: run, since: earliest(r.Since, now), seen: lastSeen, digest: r.Digest, stored: r}
}

// Run returns the run of the server that the clock was made for.
func (c *Clock) Run() string { return c.run }

// Since returns when the count began. It is zero until the server has answered.
func (c *Clock) Since() time.Time { return c.since }

// LastActive returns when this process last saw activity, or the zero time.
func (c *Clock) LastActive() time.Time { return c.active }

// Observe takes an answer that came at the given time, and reports whether it shows new activity.
func (c *Clock) Observe(at time.Time, seen Observation, rule Rule) (active bool) {
	first, before := c.since.IsZero(), c.digest
	// Probes are always a little late, and only a missed one counts.
	if blind := at.Sub(c.seen) - rule.Interval; !c.seen.IsZero() && blind > max(rule.Interval/2, usualDelay) {
		c.since = rule.excuse(c.since, blind, at)
	}
	switch {
	case seen.Busy:
		c.digest = busyDigest
	case seen.Times != nil:
		c.digest = digestOf(seen.Times)
	}
	active = seen.Busy || c.digest != before && !first
	if c.seen = at; active {
		c.since, c.active = at, at
	} else if first {
		c.since = at
	}
	return active
}

// Idle reports whether the server had been seen idle for the rule's time at the given moment.
func (c *Clock) Idle(at time.Time, rule Rule, outages []Outage) bool {
	since := c.since
	for _, outage := range outages {
		since = rule.excuse(since, outage.End.Sub(outage.Start), outage.End)
	}
	return !since.IsZero() && at.Sub(since) >= rule.IdleTime
}

// Record returns what [ClockAnnotation] must hold. That changes at most once in the rule's lag, and
// then stays as it is for a server that is idle.
func (c *Clock) Record(rule Rule) string {
	switch {
	case c.since.IsZero():
		return ""
	case c.digest != c.stored.Digest && c.seen.After(c.stored.Since):
		// With an old digest, the next process would take the server for active.
		c.stored = record{Run: c.run, Since: c.seen.Add(rule.Lag).UTC(), Digest: c.digest}
	case c.since.After(c.stored.Since):
		c.stored = record{Run: c.run, Since: latest(c.since, c.active.Add(rule.Lag)).UTC(), Digest: c.digest}
	}
	text, _ := json.Marshal(c.stored) // it has no value that could fail
	return string(text)
}

func digestOf(times []time.Time) uint64 {
	// A sum does not depend on the order of the list. The offset keeps it apart from zero and busyDigest.
	digest := busyDigest + 1 + uint64(len(times))
	for _, at := range times {
		digest += uint64(at.UnixMicro()) << 12
	}
	return digest
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
