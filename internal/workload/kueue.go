package workload

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

// Kueue refuses a start while the last stop is still finishing.
const kueueRetry = 3 * time.Second

// makeWay answers a refused update of a stopped StatefulSet that Kueue manages. Kueue freezes the
// requests and other fields of its template, so only a new StatefulSet can have other ones. It reports
// whether it deleted this one.
func (s *StatefulSets) makeWay(ctx context.Context, owner client.Object, running Running, wanted template, successor *appsv1.StatefulSet, report *reconciler.Report) bool {
	live := running.StatefulSet
	if live == nil || live.Labels[diagnosis.QueueLabel] == "" || replicas(live) > 0 {
		return false
	}
	if !wanted.differs(&live.ObjectMeta, &live.Spec.Template) || running.Pod != nil || live.Status.Replicas > 0 || live.Status.ObservedGeneration < live.Generation {
		report.RecheckIn(kueueRetry)
		return false
	}
	// If the successor would be refused too, the fault is the template's. The name is checked last.
	successor.Namespace, successor.Name = live.Namespace, live.Name
	if err := s.client.Create(ctx, successor, client.DryRunAll); err != nil && !apierrors.IsAlreadyExists(err) {
		return false
	}
	err := s.Delete(ctx, owner, live)
	report.Fail(reasonStatefulSet, err)
	return err == nil
}
