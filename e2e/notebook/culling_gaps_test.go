package notebook_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
)

func TestAServerWhoseKernelsWereJustClosedIsSpared(t *testing.T) {
	namespace := harness.Namespace(t)
	var closed atomic.Bool
	untilClosed := func(before http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			map[bool]http.HandlerFunc{false: before, true: reply(http.StatusOK, "[]")}[closed.Load()](w, r)
		}
	}
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{
		"was-busy":    untilClosed(reply(http.StatusOK, `[{"execution_state":"busy"}]`)),
		"was-unknown": untilClosed(reply(http.StatusForbidden, "")),
		"was-idle":    reply(http.StatusOK, "[]"),
	}}
	harness.Start(t, binary, harness.Sidecar, append(proxy.start(t), "CULL_IDLE_TIME=60")...)
	longAgo := metav1.NewTime(time.Now().Add(-2 * time.Hour))
	backdate := func(name string) { annotate(t, namespace, name, lastActivityAnnotation, longAgo.Format(time.RFC3339)) }
	for name := range proxy.answers {
		serve(t, namespace, name)
		harness.EditStatus(t, namespace, name+"-0", func(pod *corev1.Pod) { pod.Status.StartTime = &longAgo })
	}
	harness.Await(t, namespace, "was-unknown", hasCondition("ActivityKnown", "False", "ActivityUnknown"))
	proxy.awaitChecks(t, 5, "was-busy", "was-unknown", "was-idle")
	backdate("was-unknown")
	closed.Store(true)
	proxy.awaitChecks(t, 2, "was-busy")
	backdate("was-busy") // as applying an exported manifest does
	backdate("was-idle")

	harness.Await(t, namespace, "was-idle", culled)
	proxy.awaitChecks(t, 3, "was-busy", "was-unknown")
	checkSpared(t, namespace, "was-busy", "was-unknown")
}
