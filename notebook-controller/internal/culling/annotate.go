package culling

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const reasonWriteFailed = "CullingFailed"

// activityAnnotations are kept only while a server runs.
var activityAnnotations = []string{lastActivityAnnotation, lastCheckAnnotation, activity.ClockAnnotation}

// storeActivity writes only when the record has changed or an annotation is missing. So the last-activity
// annotation may lag as much as the record does.
func (c *Culler) storeActivity(ctx context.Context, notebook *v1beta1.Notebook, record, last string) error {
	if record == "" || record == notebook.Annotations[activity.ClockAnnotation] && metav1.HasAnnotation(notebook.ObjectMeta, lastActivityAnnotation) {
		return nil
	}
	return client.IgnoreNotFound(c.patch(ctx, notebook, activity.Annotations{activity.ClockAnnotation: &record, lastActivityAnnotation: &last}, ""))
}

// remove does nothing if the Notebook has changed since it was read. A stale copy may not show a recent cull,
// whose annotation must stay.
func (c *Culler) remove(ctx context.Context, notebook *v1beta1.Notebook, keys ...string) error {
	present := activity.Removals(notebook, keys...)
	if len(present) == 0 {
		return nil
	}
	err := c.patch(ctx, notebook, present, notebook.ResourceVersion)
	if !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}

// stop does nothing if the Notebook has changed since it was read, since the edit may exempt it from culling.
// The next check decides again.
func (c *Culler) stop(ctx context.Context, notebook *v1beta1.Notebook, cause activity.Cause, why string, report *reconciler.Report) {
	now, annotations := c.scheduler.Now().UTC().Format(time.RFC3339), activity.Removals(notebook, activityAnnotations...)
	annotations[v1.StopAnnotation], annotations[activity.CulledAnnotation] = &now, new("Culled at "+now+" "+why)
	err := c.patch(ctx, notebook, annotations, notebook.ResourceVersion)
	why = "Stopped " + why
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		report.RecheckIn(time.Second)
	case err != nil:
		report.Fail(reasonWriteFailed, err)
	default:
		c.counters.count(client.ObjectKeyFromObject(notebook))
		c.scheduler.CountCull(cause)
		log.FromContext(ctx).Info(why)
		report.Fail(reasonWriteFailed, c.events.Record(ctx, notebook, events.Note{Type: corev1.EventTypeNormal, Reason: "Culled", Message: why}, time.Now()))
	}
}

func (c *Culler) patch(ctx context.Context, notebook *v1beta1.Notebook, changes activity.Annotations, resourceVersion string) error {
	patched := notebook.DeepCopy()
	err := changes.Patch(ctx, c.client, patched, resourceVersion)
	// The next reconcile must not start from a cached copy that is older than this write.
	notebook.ResourceVersion = patched.ResourceVersion
	if err != nil {
		return fmt.Errorf("annotate the Notebook: %w", err)
	}
	return nil
}
