package notebook_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestAStandbyWhoseCacheLagsDoesNotUndoAStart(t *testing.T) {
	namespace := harness.Namespace(t)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(leaseRights, namespace))))
	elected := []string{"--leader-elect", "--leader-election-namespace=" + namespace}
	leader := harness.Start(t, binary, harness.Sidecar, elected...)
	harness.Await[coordinationv1.Lease](t, namespace, "kubeflow-notebook-controller")
	createStopped(t, namespace, "lab")

	// The standby lists the Notebooks, and then hears nothing more of them. This API server streams no list.
	var listed atomic.Bool
	deaf, err := harness.Cluster.Proxy(t.Context(), binary, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if query := request.URL.Query(); path.Base(request.URL.Path) == "notebooks" && query.Has("watch") && !query.Has("sendInitialEvents") {
				listed.Store(true)
				<-request.Context().Done()
			}
			return next.RoundTrip(request)
		})
	})
	harness.Must(t, err)
	standby := harness.Start(t, binary, harness.Sidecar, append(elected, deaf)...)
	harness.Eventually(t, func() error { return harness.Expect(listed.Load(), "the standby has not listed the Notebooks") })

	start(t, namespace, "lab")
	pod := readyPod(t, namespace, "lab")
	harness.Must(t, leader.Stop())
	standby.Settle(t)
	harness.Await(t, namespace, "lab", hasReady(1))
	checkSamePod(t, pod)
}
