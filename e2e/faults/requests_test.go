package faults_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestRequestsFailTimeOutAndSucceedUnseen(t *testing.T) {
	faults := newInjector(t)
	f := begin(t, faults.setting(t))
	faults.fail(0.3)
	users := startStream(t, residents, everyday)
	users.await(t, length(30, 300))
	for slices.ContainsFunc(writeFaults, func(fault string) bool { return faults.counts()[fault] == 0 }) {
		users.await(t, 1)
	}
	users.stop()
	faults.stop()
	t.Logf("Injected %v", faults.counts())
	f.checkInvariants(t)

	// Whatever the seed, each kind gets a status that is late enough to undo the last one.
	for _, s := range residents[:len(ownerKinds)] {
		harness.Must(t, harness.Cluster.Client.Status().Patch(t.Context(), s.owner(), client.RawPatch(types.MergePatchType, []byte(s.kind.staleStatus))))
	}
	f.checkInvariants(t)
}
