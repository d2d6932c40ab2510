// Package faults_test breaks things under the four built controllers while owners are being created,
// edited, stopped and deleted, and checks that nothing is lost. See docs/reference/testing.md.
package faults_test

import (
	"flag"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var (
	soak    = flag.Bool("soak", false, "Run each test at length.")
	seed    = flag.Uint64("seed", rand.Uint64N(1e9), "Seed of the edits and faults; random if unset.")
	release = flag.String("release", "", "Run the controllers of this commit in place of those in bin/.")
)

const (
	// namespacePrefix starts the name of each namespace whose history is recorded.
	namespacePrefix = "faults-"
	home            = namespacePrefix + "home"

	// After an outage, informers and the garbage collector may each back off for a minute.
	waitTimeout = 4 * time.Minute
	pollPeriod  = 100 * time.Millisecond
)

// The tests share one history and one namespace of owners, so that each starts among running pods.
var (
	recorded  = newHistory()
	residents = newPopulation(home, "kept", "a", "b")
	setUp     sync.Once
)

func TestMain(m *testing.M) { harness.Main(m, cluster.Options{StreamLists: true}, nil) }

// length picks a figure for the short or the long run.
func length[T any](short, long T) T {
	if *soak {
		return long
	}
	return short
}

// random returns a sequence that depends only on the seed, the test and the purpose.
func random(t *testing.T, purpose string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(t.Name() + "/" + purpose))
	return rand.New(rand.NewPCG(*seed, hash.Sum64()))
}

// begin starts the controllers, and returns once every resident runs.
func begin(t *testing.T, settings ...func(controller string) string) *fleet {
	t.Helper()
	t.Logf("Repeat with -seed %d", *seed)
	setUp.Do(func() {
		if *release != "" {
			useRelease(t, *release)
		}
		harness.Must(t, harness.Cluster.Follow(recorded.add))
		createFrom(t, "testdata/platform.yaml", "")
		createFrom(t, "testdata/profile.yaml", home)
	})
	f := startFleet(t, harness.Both, settings...)
	residents.fill(t)
	recorded.catchUp(t)
	eventually(t, func() error { return recorded.converged(f.mode) })
	return f
}

func useRelease(t *testing.T, commit string) {
	t.Helper()
	built, err := cluster.BuildRelease(t.Context(), commit)
	harness.Must(t, err)
	harness.Cluster.Checkout = built
}

func createFrom(t *testing.T, file, namespace string) {
	t.Helper()
	text, err := os.ReadFile(file)
	harness.Must(t, err)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(strings.ReplaceAll(string(text), "NAMESPACE", namespace))))
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(pollPeriod) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after %s: %v", waitTimeout, err)
		}
	}
}
