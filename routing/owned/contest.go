package owned

import (
	"crypto/sha256"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"
)

// ErrContested means that a write is held back, because another writer keeps undoing it. Try again
// shortly.
var ErrContested = errors.New("another writer keeps undoing this change, so it is repeated only now and then")

const (
	freeRepeats  = 5
	firstPause   = time.Second
	longestPause = time.Minute
	// A contest is over once the patch has not been needed for this long after its pause.
	contestMemory = time.Minute
)

// contests slows down a patch that is needed again and again. A policy engine that puts its change
// back after each of our repairs would otherwise keep both sides writing at full speed. This is not
// part of the ledger, as it must outlast a child that is deleted and made again.
type contests struct {
	clock  clock.Clock
	recent *cache.Expiring
}

type contest struct {
	patch     [sha256.Size]byte
	repeats   int
	pause     time.Duration
	notBefore time.Time
}

func newContests(clock clock.Clock) contests {
	return contests{clock: clock, recent: cache.NewExpiringWithClock(clock)}
}

func (c contests) of(owner types.UID, name string) contest {
	stored, _ := c.recent.Get(childKey{owner, name})
	known, _ := stored.(contest)
	return known
}

// pausing reports whether the child's last patch must not be repeated yet.
func (c contests) pausing(owner types.UID, name string) bool {
	return c.clock.Now().Before(c.of(owner, name).notBefore)
}

// holdsBack lets any other patch through, so that a contest never delays what an owner asks for.
func (c contests) holdsBack(owner types.UID, name string, patch []byte) bool {
	return c.pausing(owner, name) && c.of(owner, name).patch == sha256.Sum256(patch)
}

// stored counts a patch that the API server has kept.
func (c contests) stored(owner types.UID, name string, patch []byte) {
	known := c.of(owner, name)
	if sum := sha256.Sum256(patch); known.patch != sum {
		known = contest{patch: sum}
	}
	if known.repeats++; known.repeats >= freeRepeats {
		known.pause = min(max(firstPause, 2*known.pause), longestPause)
		known.notBefore = c.clock.Now().Add(known.pause)
	}
	c.recent.Set(childKey{owner, name}, known, known.pause+contestMemory)
}
