// Package testbed is what the tests of optional kinds and access control share: one API server for
// a package, and managers whose requests and log can be read.
package testbed

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testenv"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

const (
	patience   = time.Minute
	pollPeriod = 25 * time.Millisecond
)

// The package's API server, and its administrator's client.
var (
	Environment *envtest.Environment
	Client      client.Client
)

// Main runs a package's tests beside an API server, which has the mesh's CRDs if asked.
func Main(m *testing.M, withMesh bool) {
	// A fuzz worker can be killed, and its server would outlive it and keep the fuzzer waiting.
	if slices.Contains(os.Args, "-test.fuzzworker") {
		os.Exit(m.Run())
	}
	ctrl.SetLogger(logr.Discard())
	code := 1
	// These tests mostly wait, so more of them can run at once than there are cores.
	err := errors.Join(flag.Set("test.parallel", "8"), routing.AddToScheme(scheme.Scheme), apiextensionsv1.AddToScheme(scheme.Scheme))
	if err == nil {
		Environment, err = testenv.NewEnvironment()
	}
	if err == nil {
		if !withMesh {
			Environment.CRDDirectoryPaths = nil
		}
		Environment.ControlPlaneStartTimeout, Environment.CRDInstallOptions.MaxTime = 2*patience, patience
		Environment.ControlPlane.GetAPIServer().Configure().Set("shutdown-watch-termination-grace-period", "1s")
		if _, err = Environment.Start(); err == nil {
			Client, err = client.New(Environment.Config, client.Options{})
		}
		if settings := routing.DefaultSettings(); err == nil && withMesh {
			settings.UseGatewayAPI = true
			err = routingtest.CreateGateways(context.Background(), Environment.Config, settings)
		}
		if err == nil {
			code = m.Run()
		}
		err = errors.Join(err, Environment.Stop())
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
	ticker := time.NewTicker(pollPeriod)
	defer ticker.Stop()
	timeout := time.After(patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-ticker.C:
		case <-timeout:
			t.Fatalf("gave up waiting: %v", err)
		}
	}
}

// Within fails the test if wait takes longer than the limit.
func Within(t testing.TB, limit time.Duration, what string, wait func()) {
	t.Helper()
	began := time.Now()
	wait()
	took := time.Since(began).Round(time.Millisecond)
	if t.Logf("%s took %s", what, took); took > limit {
		t.Errorf("%s may take %s", what, limit)
	}
}

// Equal returns an error unless the two print alike.
func Equal(what string, got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}
