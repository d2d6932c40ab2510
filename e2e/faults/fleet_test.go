package faults_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// With its webhooks on, a controller that is down would stop the stream.
var fleetSettings = []string{"AMBIENT_WAYPOINT=istio-system/waypoint", "TENSORBOARD_IMAGE=" + harness.EchoImage, "ENABLE_WEBHOOKS=false"}

// fleet is one running process of each controller, in the order of ownerKinds.
type fleet struct {
	mode     harness.Mode
	settings []func(controller string) string
	running  []*harness.Controller
}

func startFleet(t *testing.T, mode harness.Mode, settings ...func(controller string) string) *fleet {
	t.Helper()
	f := &fleet{mode: mode, settings: settings}
	for i := range ownerKinds {
		f.running = append(f.running, f.start(t, i))
	}
	return f
}

// start differs from harness.Start in that it allows forbidden requests, which a fault can cause.
func (f *fleet) start(t *testing.T, i int) *harness.Controller {
	t.Helper()
	name, settings := ownerKinds[i].controller, slices.Concat(f.mode, fleetSettings)
	for _, setting := range f.settings {
		settings = append(settings, setting(name))
	}
	started, err := harness.Cluster.StartController(t.Context(), name, settings...)
	harness.Must(t, err)
	controller := &harness.Controller{Controller: started}
	t.Cleanup(func() {
		wasRunning := !started.Exited()
		started.Kill()
		controller.CheckLog(t, t.Failed() && wasRunning)
	})
	return controller
}

// awaitStarted returns once each controller has filled its caches and started its workers, which readiness does not show.
func (f *fleet) awaitStarted(t *testing.T) {
	t.Helper()
	for _, controller := range f.running {
		controller.Settle(t)
	}
}

func (f *fleet) restart(t *testing.T, i int) {
	t.Helper()
	f.running[i].Kill()
	f.running[i] = f.start(t, i)
}

func (f *fleet) kill() {
	for _, controller := range f.running {
		controller.Kill()
	}
}

// writes returns every write of the controllers so far, except those that hold a lease.
func writes(t *testing.T) (all []cluster.Request) {
	t.Helper()
	requests, err := harness.Cluster.Requests()
	harness.Must(t, err)
	for _, request := range requests {
		if request.IsWrite() && request.ObjectRef.Resource != "leases" {
			all = append(all, request)
		}
	}
	return all
}

// reconciles counts those that are over, running or due.
func (f *fleet) reconciles(t *testing.T) (over, pending float64) {
	t.Helper()
	for _, controller := range f.running {
		if controller.Exited() {
			t.Fatalf("%s has ended:\n%s", controller.User, controller.Log())
		}
		metrics := controller.Metrics(t)
		over += metrics.Sum("controller_runtime_reconcile_total")
		pending += metrics.Sum("workqueue_depth") + metrics.Sum("controller_runtime_active_workers")
	}
	return over, pending
}

// quiet watches for a while, and fails if a controller writes or reconciles. It runs meanwhile first.
func (f *fleet) quiet(t *testing.T, meanwhile ...func()) error {
	t.Helper()
	before := len(writes(t))
	overBefore, _ := f.reconciles(t)
	for _, step := range meanwhile {
		step()
	}
	// The long run outlasts the 30 seconds after which a waiting viewer is looked at again.
	time.Sleep(length(time.Second, 35*time.Second))
	over, pending := f.reconciles(t)
	if written := writes(t)[before:]; len(written) > 0 {
		return fmt.Errorf("not quiet: %d writes, the last of them %s", len(written), written[len(written)-1])
	}
	return harness.Expect(over == overBefore && pending == 0, "not quiet: %v reconciles, and %v pending", over-overBefore, pending)
}

// checkInvariants is how each test ends, once the stream and the fault have stopped.
func (f *fleet) checkInvariants(t *testing.T) {
	t.Helper()
	defer func() {
		for _, violation := range recorded.takeViolations() {
			t.Error(violation)
		}
	}()
	recorded.catchUp(t)
	eventually(t, func() error {
		if err := recorded.converged(f.mode); err != nil {
			return err
		}
		if err := f.quiet(t); err != nil {
			return err
		}
		recorded.catchUp(t)
		return recorded.converged(f.mode)
	})
}
