package culling

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const reasonWriteFailed = "CullingFailed"

// metadataPatch touches annotations only. A nil value removes one.
type metadataPatch struct {
	// ResourceVersion, if set, makes the patch fail if the Notebook has changed.
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string `json:"annotations"`
}

// activityAnnotations are kept only while a server runs.
var activityAnnotations = []string{lastActivityAnnotation, lastCheckAnnotation, activity.ClockAnnotation}

// lacksRecord is true only when the clock's record has changed or an annotation is missing. So the
// last-activity annotation may lag as much as the record does.
func lacksRecord(notebook *v1beta1.Notebook, record string) bool {
	return record != "" && (record != notebook.Annotations[activity.ClockAnnotation] || !metav1.HasAnnotation(notebook.ObjectMeta, lastActivityAnnotation))
}

func (c *Culler) storeActivity(ctx context.Context, notebook *v1beta1.Notebook, record, last string) error {
	if !lacksRecord(notebook, record) {
		return nil
	}
	return client.IgnoreNotFound(c.patch(ctx, notebook, metadataPatch{Annotations: map[string]*string{activity.ClockAnnotation: &record, lastActivityAnnotation: &last}}))
}

// remove does nothing if the Notebook has changed since it was read. A stale copy may not show a recent cull,
// whose annotation must stay.
func (c *Culler) remove(ctx context.Context, notebook *v1beta1.Notebook, keys ...string) error {
	present := removals(notebook, keys)
	if len(present) == 0 {
		return nil
	}
	if err := c.patch(ctx, notebook, metadataPatch{ResourceVersion: notebook.ResourceVersion, Annotations: present}); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}

func removals(notebook *v1beta1.Notebook, keys []string) map[string]*string {
	present := map[string]*string{}
	for _, key := range keys {
		if metav1.HasAnnotation(notebook.ObjectMeta, key) {
			present[key] = nil
		}
	}
	return present
}

// stop does nothing if the Notebook has changed since it was read, since the edit may exempt it from culling.
// The next check decides again.
func (c *Culler) stop(ctx context.Context, notebook *v1beta1.Notebook, cause activity.Cause, why string, report *reconciler.Report) {
	now, annotations := time.Now().UTC().Format(time.RFC3339), removals(notebook, activityAnnotations)
	annotations[v1.StopAnnotation], annotations[activity.CulledAnnotation] = &now, new("Culled at "+now+" "+why)
	err := c.patch(ctx, notebook, metadataPatch{ResourceVersion: notebook.ResourceVersion, Annotations: annotations})
	why = "Stopped " + why
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		report.RecheckIn(time.Second)
	case err != nil:
		report.Fail(reasonWriteFailed, err)
	default:
		c.counters.count(client.ObjectKeyFromObject(notebook))
		c.metrics.Culled(cause)
		log.FromContext(ctx).Info(why)
		report.Fail(reasonWriteFailed, c.events.Record(ctx, notebook, events.Note{Type: corev1.EventTypeNormal, Reason: "Culled", Message: why}, time.Now()))
	}
}

func (c *Culler) patch(ctx context.Context, notebook *v1beta1.Notebook, metadata metadataPatch) error {
	patched := notebook.DeepCopy()
	patch, err := json.Marshal(map[string]metadataPatch{"metadata": metadata})
	if err == nil {
		err = c.client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, patch))
	}
	// The next reconcile must not start from a cached copy that is older than this write.
	notebook.ResourceVersion = patched.ResourceVersion
	if err != nil {
		return fmt.Errorf("annotate the Notebook: %w", err)
	}
	return nil
}
