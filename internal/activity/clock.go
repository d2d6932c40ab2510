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
	// Lag is how far the stored record may fall behind, which saves writes. It is at most [MaxLag]. A
	// restart delays a cull by up to twice that, and never brings one forward.
	Lag time.Duration
}

// excuse returns when idle time counts from, after a stretch up to end in which nobody could see
// the server. A short one is left out of the count. A long one may hide work, so the count starts over.
func (r Rule) excuse(since time.Time, blind time.Duration, end time.Time) time.Time {
	switch {
	case !end.After(since):
		return since
	case blind > min(r.IdleTime/2, max(2*r.Interval, restartTime)):
		return end
	}
	return earliest(since.Add(blind), end)
}

// Clock counts how long one server has been seen idle. It never compares the server's times with
// our own, since its clock may be anywhere: a time that has changed is activity, as of the probe
// that found it.
type Clock struct {
	run string
	// since is when the count began, seen when the server last answered, and active when that last showed activity.
	since, seen, active time.Time
	// digest sums up the times that it last reported, and is zero before the first.
	digest uint64
	stored record
}

// busyDigest differs from that of any times, since the work may go on until the next answer.
const busyDigest = 1

// record lets a count outlast the process. It is not rewritten while the count's start stays before
// Since, which is therefore where the next process counts from.
type record struct {
	Run    string    `json:"run"`
	Since  time.Time `json:"since"`
	Digest uint64    `json:"digest,omitempty,string"`
}

// NewClock resumes the count in a record, if that is of the same run of the server. lastSeen is when
// the server last answered, or zero if the caller accounts for the time until now in another way.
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
	// The order of a list may vary, and the count stays clear of the other digests.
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
