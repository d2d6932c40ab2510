package mesh_test

import (
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestAllFourRunWithoutAMeshAndFollowACRDThatComesAndGoes(t *testing.T) {
	namespace := harness.Namespace(t)
	controllers := startAll(t, harness.Sidecar)
	owners := createOwners(t, namespace)
	pods := readyPods(t, namespace, len(owners))
	for _, owner := range owners {
		harness.AwaitWarning(t, owner, "RouteRefused", "does not serve VirtualService")
	}
	awaitAbsences := func(count int) {
		for _, controller := range controllers {
			harness.Eventually(t, func() error {
				lines := strings.Count(controller.Log(), "Kind is unavailable")
				return harness.Expect(lines == count, "%s logged %d absences, not %d", controller.User, lines, count)
			})
		}
	}
	awaitAbsences(1)

	uninstall := install(t, "VirtualService")
	within(t, followLimit, "following its arrival", func() { awaitOurs(t, namespace, "VirtualService", len(owners)) })
	uninstall()
	within(t, followLimit, "following its removal", func() { awaitAbsences(2) })
	install(t, "VirtualService")
	within(t, followLimit, "following its return", func() { awaitOurs(t, namespace, "VirtualService", len(owners)) })

	checkSamePods(t, namespace, pods)
	for _, controller := range controllers {
		log := controller.Log()
		if errors := strings.Count(log, `"level":"error"`); errors > 0 {
			t.Errorf("%s logged %d errors", controller.User, errors)
		}
		if strings.Contains(log, "HTTPRoute") || strings.Contains(log, "AuthorizationPolicy") {
			t.Errorf("%s logged a kind that is not wanted", controller.User)
		}
		if !cluster.AnswersOK(t.Context(), controller.ProbeURL+"/readyz") {
			t.Errorf("%s is not ready", controller.User)
		}
	}
}
