package reconciler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var statusWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "kubeflow_routing_status_writes_total", Help: "Attempts to write the status of the controller's own objects.",
}, []string{"kind"})

// Since returns a condition's time. That is the stored one while the condition lasts, or every reconcile would
// write. timeOf returns the time of a stored condition, and whether it is the same condition.
func Since[C any](stored []C, now time.Time, timeOf func(C) (metav1.Time, bool)) metav1.Time {
	for _, condition := range stored {
		if since, same := timeOf(condition); same && !since.IsZero() {
			return since
		}
	}
	return metav1.NewTime(now).Rfc3339Copy()
}

// PatchStatus sends the operations of a JSON patch to the object's status, and counts the attempt.
func PatchStatus(ctx context.Context, c client.Client, object client.Object, operations []map[string]any) error {
	kind, kindErr := c.GroupVersionKindFor(object)
	patch, err := json.Marshal(operations)
	if err := errors.Join(kindErr, err); err != nil {
		return err
	}
	statusWrites.WithLabelValues(kind.Kind).Inc()
	return c.Status().Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch))
}

// WriteStatus replaces the status of the object with this UID, never of a newer one with the same name. Unlike
// an update it cannot conflict with an edit, and unlike a merge patch it sends required zero values.
func WriteStatus(ctx context.Context, c client.Client, object client.Object, status any) error {
	err := PatchStatus(ctx, c, object, []map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": object.GetUID()},
		{"op": "add", "path": "/status", "value": status},
	})
	if client.IgnoreNotFound(err) != nil && !metSuccessor(err) {
		return fmt.Errorf("write the status: %w", err)
	}
	return nil
}

// metSuccessor reports whether the patch's UID test failed. Unlike the error for an invalid status, that error
// names no object.
func metSuccessor(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && refusal.ErrStatus.Reason == metav1.StatusReasonInvalid && refusal.ErrStatus.Details != nil && refusal.ErrStatus.Details.Kind == ""
}
