package owned

import (
	"slices"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

func TestARepeatedPatchSlowsDownAndDelaysNoOther(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Now())
	c, repair := newContests(clock), []byte("repair")
	var pauses []int
	for range 13 {
		seconds := 0
		for ; c.holdsBack("owner", "child", repair); seconds++ {
			if c.holdsBack("owner", "child", []byte("edit")) || c.pausing("owner", "sibling") || c.pausing("successor", "child") {
				t.Fatal("the contest holds back another write")
			}
			clock.Step(time.Second)
		}
		pauses = append(pauses, seconds)
		c.stored("owner", "child", repair)
	}
	if want := []int{0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60}; !slices.Equal(pauses, want) {
		t.Errorf("the pauses are %v, not %v", pauses, want)
	}

	clock.Step(longestPause + contestMemory + time.Second)
	for range 10 {
		for _, patch := range []string{"repair", "stop", "start"} {
			if c.stored("owner", "child", []byte(patch)); c.pausing("owner", "child") {
				t.Fatalf("%s leads to a pause, though nobody undoes it", patch)
			}
		}
	}
}
