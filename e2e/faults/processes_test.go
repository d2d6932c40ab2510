package faults_test

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestControllersAreKilledAtRandomAndAcrossModeSwitches(t *testing.T) {
	f, moments := begin(t), random(t, "kills")
	users := startStream(t, residents, everyday)
	// From Both, these make each of the six switches. The short run makes the first three.
	modes := []harness.Mode{harness.Sidecar, harness.Ambient, harness.Sidecar, harness.Both, harness.Ambient, harness.Both}
	// A mode lasts two rounds: one kill starts the switch, and the next falls into it.
	for round := range length(6, 36) {
		f.mode = modes[round/2%len(modes)]
		if round%2 == 0 {
			users.await(t, length(2, 10))
		}
		for _, i := range moments.Perm(len(f.running)) {
			time.Sleep(time.Duration(moments.Int64N(int64(300 * time.Millisecond))))
			f.restart(t, i)
		}
	}
	users.await(t, 3)
	users.stop()
	f.checkInvariants(t)
}

func TestTheLeaderOfTwoReplicasIsKilled(t *testing.T) {
	const namespace = "kubeflow"
	elect := []func(string) string{
		func(string) string { return "--leader-elect" }, func(string) string { return "--leader-election-namespace=" + namespace },
	}
	leaders := begin(t, elect...)
	users := startStream(t, residents, everyday)
	for range length(1, 3) {
		awaitLeading(t, leaders)
		standbys := startFleet(t, leaders.mode, elect...)
		users.await(t, length(10, 60))
		for i, standby := range standbys.running {
			for _, request := range writes(t) {
				if request.User.Username == standby.User {
					t.Errorf("%s does not lead, and made the write %s", standby.User, request)
				}
			}
			leaders.running[i].Kill()
		}
		if !*soak {
			shortenLeases(t, namespace)
		}
		leaders = standbys
	}
	awaitLeading(t, leaders)
	users.await(t, length(5, 30))
	users.stop()
	leaders.checkInvariants(t)
}

func awaitLeading(t *testing.T, f *fleet) {
	t.Helper()
	for _, controller := range f.running {
		eventually(t, func() error {
			return harness.Expect(controller.Metrics(t).Sum("leader_election_master_status") == 1, "%s does not lead", controller.User)
		})
	}
}

// shortenLeases saves the short run the 15 seconds for which a dead leader's lease holds.
func shortenLeases(t *testing.T, namespace string) {
	t.Helper()
	var leases coordinationv1.LeaseList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &leases, client.InNamespace(namespace)))
	for i := range leases.Items {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"leaseDurationSeconds": 1}}`))
		harness.Must(t, harness.Cluster.Client.Patch(t.Context(), &leases.Items[i], patch))
	}
}

func TestTheAPIServerRestarts(t *testing.T) {
	f := begin(t)
	users := startStream(t, residents, everyday)
	for range length(1, 4) {
		users.await(t, length(5, 60))
		harness.Must(t, harness.Cluster.RestartAPIServer())
	}
	users.await(t, length(10, 60))
	users.stop()
	f.checkInvariants(t)
}
