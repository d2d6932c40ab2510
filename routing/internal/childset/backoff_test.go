package childset

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestARepeatedPatchSlowsDownAndDelaysNoOther(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Now())
	child, sibling := types.NamespacedName{Name: "child"}, types.NamespacedName{Name: "sibling"}
	b, key := newRepairBackoff(clock), repairKey{"owner", child, "patch"}
	var pauses []int
	for range 13 {
		seconds := 0
		for ; b.isBackingOff(key, "repair"); seconds++ {
			if b.isBackingOff(key, "edit") || b.isBackingOff(repairKey{"owner", sibling, "patch"}, "repair") || b.isBackingOff(repairKey{"successor", child, "patch"}, "repair") {
				t.Fatal("another write is held back")
			}
			clock.Step(time.Second)
		}
		pauses = append(pauses, seconds)
		b.count(key, "repair")
	}
	if want := []int{0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60}; !slices.Equal(pauses, want) {
		t.Errorf("the pauses are %v, not %v", pauses, want)
	}

	clock.Step(longestPause + repairMemory + time.Second)
	for range 10 {
		for _, patch := range []string{"repair", "stop", "start"} {
			if b.count(key, patch); b.isBackingOff(key, patch) {
				t.Fatalf("%s leads to a pause, though nobody undoes it", patch)
			}
		}
	}
}
