package culling

import (
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

// A write takes up a probe's place, so one that hangs is left to a reconcile.
const storeTimeout = 10 * time.Second

// store writes a probe's result. It leaves whatever else there is to do to a reconcile: a pause, a rule that has
// changed with the namespace's labels, or a write that failed.
func (c *Culler) store(ctx context.Context, key types.NamespacedName, verdict activity.Verdict) (needsReconcile bool) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	workspace, kind := &v1beta1.Workspace{}, &v1beta1.WorkspaceKind{}
	if c.client.Get(ctx, key, workspace) != nil || workspace.Status.LastRunningTime != verdict.Began.UnixMilli() ||
		c.client.Get(ctx, client.ObjectKey{Name: string(workspace.Spec.Kind)}, kind, client.UnsafeDisableDeepCopy) != nil {
		return true
	}
	config, err := pauseRule(options.Choose(workspace, kind), options.NamespaceLabels(ctx, c.server, key.Namespace))
	if err != nil || idleTimeOf(config) != verdict.IdleTime || callsForPause(verdict, config) {
		return true
	}
	if verdict.Record != "" && verdict.Record != workspace.Annotations[activity.ClockAnnotation] {
		err = activity.Annotations{activity.ClockAnnotation: &verdict.Record}.Patch(ctx, c.client, workspace, workspace.ResourceVersion)
	}
	if err == nil {
		err = c.writeActivity(ctx, workspace, desiredActivity(&workspace.Status, verdict, config, c.Now()))
	}
	return err != nil
}

// writeActivity fails if the Workspace has changed since it was read.
func (c *Culler) writeActivity(ctx context.Context, workspace *v1beta1.Workspace, desired v1beta1.Activity) error {
	return reconciler.PatchStatus(ctx, c.client, workspace, []map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": workspace.ResourceVersion},
		{"op": "add", "path": "/status/activity", "value": desired},
	})
}

// Annotate stores the idle clock unless that is empty, and drops the note of a cull once the Workspace has been resumed.
func (c *Culler) Annotate(ctx context.Context, workspace *v1beta1.Workspace, clock string) error {
	changes, unchanged := activity.Annotations{}, ""
	if !workspace.Spec.Paused {
		changes = activity.Removals(workspace, activity.CulledAnnotation)
	}
	// A stale copy may not show a recent cull, whose note must stay.
	if len(changes) > 0 {
		unchanged = workspace.ResourceVersion
	}
	if clock != "" && clock != workspace.Annotations[activity.ClockAnnotation] {
		changes[activity.ClockAnnotation] = &clock
	}
	if len(changes) == 0 {
		return nil
	}
	if err := changes.Patch(ctx, c.client, workspace, unchanged); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("annotate the Workspace: %w", err))
	}
	return nil
}

// IsCurrent reports whether the Workspace shows its latest probe. A reconcile's write can overtake that of a probe.
func (c *Culler) IsCurrent(workspace *v1beta1.Workspace) bool {
	verdict, _ := c.Peek(client.ObjectKeyFromObject(workspace))
	shown := workspace.Status.Activity.LastProbe
	return verdict.Last == nil || shown != nil && *shown == *lastProbe(verdict.Last)
}

// WasStored reports whether an update only stores the latest probe's result, and so needs no reconcile.
func (c *Culler) WasStored(before, after *v1beta1.Workspace) bool {
	verdict, _ := c.Peek(client.ObjectKeyFromObject(after))
	if verdict.Last == nil || before.UID != after.UID || before.Generation != after.Generation || before.ResourceVersion == after.ResourceVersion ||
		!maps.Equal(before.Labels, after.Labels) {
		return false
	}
	annotations, status := maps.Clone(before.Annotations), before.Status
	if annotations == nil {
		annotations = map[string]string{}
	}
	if verdict.Record != "" {
		annotations[activity.ClockAnnotation] = verdict.Record
	}
	if c.IsCurrent(after) && !equality.Semantic.DeepEqual(before.Status.Activity.LastProbe, after.Status.Activity.LastProbe) {
		status.Activity = after.Status.Activity
	}
	return maps.Equal(annotations, after.Annotations) && equality.Semantic.DeepEqual(status, after.Status)
}
