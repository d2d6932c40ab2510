package childset

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"
)

const (
	repeatsWithoutPause = 5
	firstPause          = time.Second
	longestPause        = time.Minute
	// A repair is forgotten once it has not been needed for this long after its pause.
	repairMemory = time.Minute
)

// repairBackoff slows down a write that is needed again and again. Another writer that puts its
// change back, or deletes the child, would otherwise keep both sides writing at full speed.
type repairBackoff struct {
	clock  clock.Clock
	recent *cache.Expiring
}

type repairKey struct {
	owner types.UID
	child types.NamespacedName
	verb  string
}

type repair struct {
	patch     string
	repeats   int
	pause     time.Duration
	notBefore time.Time
}

func newRepairBackoff(clock clock.Clock) repairBackoff {
	return repairBackoff{clock: clock, recent: cache.NewExpiringWithClock(clock)}
}

// of starts over for another patch, so that nothing that an owner asks for is ever delayed.
func (b repairBackoff) of(key repairKey, patch string) repair {
	stored, _ := b.recent.Get(key)
	if last, _ := stored.(repair); last.patch == patch {
		return last
	}
	return repair{patch: patch}
}

func (b repairBackoff) isBackingOff(key repairKey, patch string) bool {
	return b.clock.Now().Before(b.of(key, patch).notBefore)
}

func (b repairBackoff) count(key repairKey, patch string) {
	last := b.of(key, patch)
	if last.repeats++; last.repeats >= repeatsWithoutPause {
		last.pause = min(max(firstPause, 2*last.pause), longestPause)
		last.notBefore = b.clock.Now().Add(last.pause)
	}
	b.recent.Set(key, last, last.pause+repairMemory)
}
