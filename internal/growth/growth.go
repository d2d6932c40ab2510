// Package growth lets a test check that the cost of some work grows no faster than its input.
package growth

import (
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
)

const (
	// Ten times the input costs ten times as much, or somewhat more with sorting and the processor's caches. If
	// the cost grows with the square, that is a hundred times.
	allowedRatio = 35
	attempts     = 5
)

// CheckLinear compares the work that prepare returns for a size with that for a tenth of it. It goes by the least
// CPU time of several attempts, since other programs on the machine can only add to that.
func CheckLinear(t *testing.T, size int, prepare func(size int) (work func())) {
	t.Helper()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	cost := func(size int) time.Duration {
		work := prepare(size)
		runtime.GC()
		before := cpuTime(t)
		work()
		return cpuTime(t) - before
	}
	small, large := cost(size/10), cost(size)
	for range attempts - 1 {
		small, large = min(small, cost(size/10)), min(large, cost(size))
	}
	if large > allowedRatio*small {
		t.Errorf("a size of %d takes %s of CPU time, and %d takes %s", size/10, small, size, large)
	}
}

func cpuTime(t *testing.T) time.Duration {
	t.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
