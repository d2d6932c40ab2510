package apply

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

const kueueRetry = 3 * time.Second

// remedyRejection carries out the [workload.KueueRemedy] for a rejected update. It reports whether it
// deleted the StatefulSet.
func (s *StatefulSets) remedyRejection(ctx context.Context, owner client.Object, running workload.Running, desired workload.DesiredStatefulSet, report *reconciler.Report) (deleted bool) {
	remedy := desired.RemedyForRejection(running)
	if remedy == workload.RetrySoon {
		report.RecheckIn(kueueRetry)
	}
	if remedy != workload.Recreate {
		return false
	}
	// If a new StatefulSet would be rejected too, the template is at fault. The API server checks the name last.
	live, successor := running.StatefulSet, desired.New()
	successor.Namespace, successor.Name = live.Namespace, live.Name
	if err := s.client.Create(ctx, successor, client.DryRunAll); err != nil && !apierrors.IsAlreadyExists(err) {
		return false
	}
	err := s.Delete(ctx, owner, live)
	report.Fail(reasonStatefulSet, err)
	return err == nil
}
