package faults_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

const defaultWorkers = 10

// stall creates 60 Notebooks, and as many owners of each other kind as there are workers, in a
// namespace whose webhook never answers. It returns a check that the first requests are still waiting,
// which they do for 30 seconds: so whatever has happened since needed none of their workers.
func stall(t *testing.T) (checkStillStalled func()) {
	t.Helper()
	p := newProfile(t)
	var waiting, timedOut atomic.Int64
	startWebhook(t, p.name, "*", func(ctx context.Context, _, _ object) error {
		waiting.Add(1)
		select {
		case <-ctx.Done():
			timedOut.Add(1)
		case <-t.Context().Done():
		}
		return errors.New("no answer")
	})
	t.Cleanup(func() { deleteOwners(t, p.name) }) // before the webhook goes, so that they get no pods
	for i := range 60 {
		slots := newPopulation(p.name, fmt.Sprint("stalled", i, "-"))
		if i >= defaultWorkers {
			slots = slots[:1]
		}
		slots.fill(t)
	}
	// One busy namespace gets all of each controller's workers.
	harness.Eventually(t, func() error {
		return harness.Expect(waiting.Load() == int64(defaultWorkers*len(ownerKinds)), "%d requests wait for the webhook", waiting.Load())
	})
	return func() {
		t.Helper()
		if timedOut.Load() > 0 {
			t.Error("the others waited until the webhook timed out")
		}
	}
}

func TestAWebhookHangsInOneNamespace(t *testing.T) {
	f := begin(t)
	t.Run("while users elsewhere carry on", func(t *testing.T) {
		checkStillStalled := stall(t)
		users := startStream(t, residents, everyday)
		users.await(t, length(10, 30))
		users.stop()
		recorded.catchUp(t)
		eventually(t, func() error { return recorded.converged(f.mode) })
		checkStillStalled()
	})
	f.checkInvariants(t)
}

func TestAStalledNamespaceDelaysNoNotebookRevocationOrCull(t *testing.T) {
	// It answers for every server that it cannot be asked, which counts as idle here.
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	var culling []func(string) string
	for _, setting := range []string{"ENABLE_CULLING=true", "CULL_UNKNOWN=true", "IDLENESS_CHECK_PERIOD=1s", "DEV=true", "DEV_PROXY_ADDRESS=" + proxy.Listener.Addr().String()} {
		culling = append(culling, func(string) string { return setting })
	}
	begin(t, culling...)
	p, fresh := newProfile(t), newProfile(t)
	revoke := p.grant(t, "guest")
	p.run(t, p.notebook)
	p.awaitAdmitted(t, "guest", 1)

	checkStillStalled := stall(t)
	timed := func(what string, step func()) {
		began := time.Now()
		step()
		t.Logf("%s took %s", what, time.Since(began).Round(time.Millisecond))
	}
	timed("Routing a new Notebook", func() {
		harness.Must(t, fresh.notebook.create(t.Context()))
		fresh.awaitCount(t, 2, "VirtualService", "HTTPRoute")
	})
	timed("A revocation", func() {
		revoke()
		p.awaitAdmitted(t, "guest", 0)
	})
	timed("Culling after an idle second", func() {
		harness.Must(t, p.notebook.edit(t.Context(), `{"metadata": {"annotations": {"notebooks.kubeflow.org/cull-idle-time": "1s"}}}`))
		harness.Eventually(t, func() error { return harness.Expect(isStopped(p.notebook.get(t)), "it is not culled") })
	})
	checkStillStalled()
}
