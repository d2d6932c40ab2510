// Package harness is what the end-to-end tests share: one local cluster for each test package, the
// built controllers, and waits on conditions. Controllers watch every namespace, so tests that
// start one cannot run in parallel.
package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
)

// Images that choose what the stand-in node does with a Pod. Any other runs the echo server, apart
// from those in [node.RealServers].
const (
	EchoImage       = "example.test/echo:1"
	JupyterLabImage = "example.test/jupyterlab:1"
	// MissingImage stays in ImagePullBackOff.
	MissingImage = "example.test/missing:1"
	// ManualImage is left alone, for the test to write the Pod's status.
	ManualImage = "example.test/manual:1"
)

const (
	waitTimeout = 90 * time.Second
	pollPeriod  = 50 * time.Millisecond
)

// Cluster is the test package's cluster.
var Cluster *cluster.Cluster

// MainWith is for a package that starts its own cluster. Its run returns the code of m.Run.
func MainWith(m *testing.M, run func(*testing.M) (int, error)) {
	ctrl.SetLogger(logr.Discard())
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// Main runs a package's tests on a cluster whose stand-in node also knows the given images.
func Main(m *testing.M, options cluster.Options, images node.Images) {
	ctrl.SetLogger(logr.Discard())
	known := node.RealServers("")
	known[ManualImage] = nil
	known[MissingImage] = func(context.Context, *node.Pod) (func(), error) { return nil, errors.New("no such image") }
	maps.Copy(known, images)

	code := 1
	var err error
	if Cluster, err = cluster.Start(context.Background(), options); err == nil {
		if err = node.Start(Cluster, node.Options{ProgramFor: known.Or(node.Serve(echoHandler)), OwnAddresses: true}); err == nil {
			code = m.Run()
		}
		err = errors.Join(err, Cluster.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil, and otherwise ends the test with its last error.
func Eventually(t testing.TB, check func() error) {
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

// Expect returns nil if ok, and otherwise an error, for [Eventually].
func Expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}
