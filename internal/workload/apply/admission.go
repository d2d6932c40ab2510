package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

const (
	unfinishedStopRetry = 3 * time.Second
	// A queue is not watched. It is asked less often the longer a pod has waited.
	minQueueRecheck, maxQueueRecheck = time.Second, 30 * time.Second
)

// stopPastWebhooks scales live to zero after a patch has failed to, with patchErr or by being undone. Webhooks
// on StatefulSets do not see the scale subresource. It returns the error to report.
func (s *StatefulSets) stopPastWebhooks(ctx context.Context, live *appsv1.StatefulSet, patchErr error) error {
	if patchErr != nil && !mayBeFromWebhook(patchErr) {
		return patchErr
	}
	zero := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: live.Namespace, Name: live.Name, UID: live.UID, ResourceVersion: live.ResourceVersion}}
	err := s.client.SubResource("scale").Update(ctx, live.DeepCopy(), client.WithSubResourceBody(zero))
	// After a conflict, the newer version requeues the owner.
	if client.IgnoreNotFound(err) == nil || apierrors.IsConflict(err) {
		return nil
	}
	return errors.Join(patchErr, fmt.Errorf("scale StatefulSet %s to zero: %w", live.Name, err))
}

// mayBeFromWebhook is true of any answer but those about a stale read, since a webhook picks its own code.
func mayBeFromWebhook(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err)
}

// replace deletes live, if it is still as it was read and the desired StatefulSet could take its place. It
// reports whether it did. The deletion requeues the owner.
func (s *StatefulSets) replace(ctx context.Context, owner client.Object, live *appsv1.StatefulSet, desired workload.DesiredStatefulSet, report *reconciler.Report) (deleted bool) {
	// The API server checks the name last.
	successor := desired.New()
	successor.Namespace, successor.Name = live.Namespace, live.Name
	if err := s.client.Create(ctx, successor, client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		report.Fail(reasonStatefulSet, fmt.Errorf("replace StatefulSet %s: %w", live.Name, err))
		return false
	}
	current := &appsv1.StatefulSet{}
	if err := s.server.Get(ctx, client.ObjectKeyFromObject(live), current); err != nil {
		report.Fail(reasonStatefulSet, client.IgnoreNotFound(err))
		return false
	}
	if current.UID != live.UID || current.Generation != live.Generation || current.Status.ReadyReplicas > 0 {
		return false
	}
	err := s.Delete(ctx, owner, live)
	report.Fail(reasonStatefulSet, err)
	return err == nil
}

// withQueueCause adds the queue's own explanation to the diagnosis of a pod that waits in it, if we may read that.
func (s *StatefulSets) withQueueCause(ctx context.Context, running workload.Running, report *reconciler.Report) diagnosis.Diagnosis {
	found, pod := running.Diagnosis, running.Pod
	if found.State != diagnosis.Queued || found.Failure || !kueue.Holds(pod) {
		return found
	}
	report.RecheckIn(min(max(time.Since(pod.CreationTimestamp.Time)/2, minQueueRecheck), maxQueueRecheck))
	cause, err := kueue.WhyWaiting(preview.HandlingErrors(ctx), s.server, s.client.RESTMapper(), running.StatefulSet, pod)
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot tell why the pod is queued", "error", err)
	}
	if cause != "" {
		found.Message += ": " + cause
	}
	return found
}
