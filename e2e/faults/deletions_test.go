package faults_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

func TestOwnersAreDeletedAndRecreatedAtOnce(t *testing.T) {
	f := begin(t)
	recreate := func(ctx context.Context, s *slot) error { return s.recreate(ctx) }
	// Whatever the seed, each kind has its turn.
	for _, s := range residents[len(residents)-len(ownerKinds):] {
		old := s.owner()
		harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(old), old))
		if err := reconciler.WriteStatus(t.Context(), harness.Cluster.Client, old, "no object"); !apierrors.IsInvalid(err) {
			t.Errorf("an invalid status gives %v", err)
		}
		harness.Must(t, recreate(t.Context(), s))
		// A reconcile that is still busy with the old owner has nothing to warn of.
		harness.Must(t, reconciler.WriteStatus(t.Context(), harness.Cluster.Client, old, old.Object["status"]))
	}
	users := startStream(t, residents, slices.Concat(everyday, slices.Repeat([]action{recreate}, len(everyday))))
	users.await(t, length(15, 200))
	users.stop()
	f.checkInvariants(t)
}

func TestANamespaceIsDeleted(t *testing.T) {
	f := begin(t)
	for round := range length(1, 4) {
		name := fmt.Sprintf("%sdoomed-%d", namespacePrefix, round)
		createFrom(t, "testdata/profile.yaml", name)
		// The local cluster does not run the controller that would remove a claim's finalizer.
		harness.Edit(t, name, "data", func(claim *corev1.PersistentVolumeClaim) { claim.Finalizers = nil })
		doomed := newPopulation(name, "a")
		doomed.fill(t)
		users := startStream(t, slices.Concat(residents, doomed), everyday)
		users.await(t, length(5, 30))
		harness.Delete(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		users.await(t, length(20, 40))
		users.stop()
	}
	// Convergence takes a namespace that is gone, with all that was in it.
	f.checkInvariants(t)
}
