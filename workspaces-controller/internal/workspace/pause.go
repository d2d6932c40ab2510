package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// annotate stores the idle clock unless that is empty, and drops the note of a cull once the
// Workspace has been resumed.
func (c *controller) annotate(ctx context.Context, workspace *v1beta1.Workspace, clock string) error {
	// The patch names each key. A computed one removes the whole map with its last key.
	changes := map[string]*string{}
	if clock != "" && clock != workspace.Annotations[activity.ClockAnnotation] {
		changes[activity.ClockAnnotation] = &clock
	}
	if !workspace.Spec.Paused && metav1.HasAnnotation(workspace.ObjectMeta, activity.CulledAnnotation) {
		changes[activity.CulledAnnotation] = nil
	}
	if len(changes) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": changes}})
	if err == nil {
		err = c.client.Patch(ctx, workspace, client.RawPatch(types.MergePatchType, patch))
	}
	if err != nil {
		return client.IgnoreNotFound(fmt.Errorf("annotate the Workspace: %w", err))
	}
	return nil
}

func (c *controller) pause(ctx context.Context, workspace *v1beta1.Workspace, why string) error {
	workspace.Spec.DropText() // or a spec that is too large would be encoded as it came, without the pause
	unchanged := client.MergeFromWithOptions(workspace.DeepCopy(), client.MergeFromWithOptimisticLock{})
	workspace.Spec.Paused = true
	metav1.SetMetaDataAnnotation(&workspace.ObjectMeta, activity.CulledAnnotation, "Culled at "+time.Now().UTC().Format(time.RFC3339)+" "+why)
	delete(workspace.Annotations, activity.ClockAnnotation)
	if err := c.client.Patch(ctx, workspace, unchanged); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("pause the idle Workspace: %w", err))
	}
	c.culler.Metrics.Culled(activity.CauseIdle)
	return c.events.Announce(ctx, workspace, events.Note{Type: corev1.EventTypeNormal, Reason: "Culled", Message: "Paused by an activity rule " + why})
}
