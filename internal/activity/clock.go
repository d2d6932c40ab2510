package activity

import (
	"slices"
	"time"
)

// Clock interprets the times that one server reports. Believing a time in the future would let a
// tenant dodge culling, and ignoring it would cull an active server whose clock is fast. So such a
// time counts as the moment when it was first reported. The zero value is ready to use.
type Clock struct {
	future []time.Time
	seen   time.Time
}

// Latest returns the last activity that the reported times show, or the zero time if there are none.
func (c *Clock) Latest(now time.Time, reported ...time.Time) time.Time {
	var latest time.Time
	var future []time.Time
	for _, at := range reported {
		if at.After(now) {
			future = append(future, at)
			if !slices.ContainsFunc(c.future, at.Equal) {
				c.seen = now
			}
		} else if at.After(latest) {
			latest = at
		}
	}
	if c.future = future; len(future) > 0 && c.seen.After(latest) {
		return c.seen
	}
	return latest
}
