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

func (c *Culler) storeActivity(ctx context.Context, notebook *v1beta1.Notebook, last time.Time) error {
	if stored, err := time.Parse(time.RFC3339, notebook.Annotations[lastActivityAnnotation]); err == nil && stored.Truncate(time.Second).Equal(last) {
		return nil
	}
	return client.IgnoreNotFound(c.patch(ctx, notebook, metadataPatch{Annotations: map[string]*string{lastActivityAnnotation: new(last.Format(time.RFC3339))}}))
}

func (c *Culler) clearActivity(ctx context.Context, notebook *v1beta1.Notebook) error {
	if !metav1.HasAnnotation(notebook.ObjectMeta, lastActivityAnnotation) && !metav1.HasAnnotation(notebook.ObjectMeta, lastCheckAnnotation) {
		return nil
	}
	return client.IgnoreNotFound(c.patch(ctx, notebook, metadataPatch{Annotations: map[string]*string{lastActivityAnnotation: nil, lastCheckAnnotation: nil}}))
}

// stop gives way to any edit since the decision, which may be an exemption. The next check decides again.
func (c *Culler) stop(ctx context.Context, notebook *v1beta1.Notebook, why string, report *reconciler.Report) {
	err := c.patch(ctx, notebook, metadataPatch{ResourceVersion: notebook.ResourceVersion, Annotations: map[string]*string{
		v1.StopAnnotation: new(time.Now().UTC().Format(time.RFC3339)), lastActivityAnnotation: nil, lastCheckAnnotation: nil,
	}})
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		report.RecheckIn(time.Second)
	case err != nil:
		report.Fail(reasonWriteFailed, err)
	default:
		c.counters.count(client.ObjectKeyFromObject(notebook))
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
