package workspace

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// canBeProbed includes two servers that are not Ready: one that keeps ending by its own idle timeout, and, for a
// script, one that is used without its port.
func canBeProbed(p plan, running workload.Running) bool {
	pod, spec := running.Pod, p.Kind.Spec.PodTemplate.ActivityProbe
	switch {
	case running.Diagnosis.State == diagnosis.Ready:
		return true
	case spec == nil || pod == nil || pod.DeletionTimestamp != nil || p.Workspace.Spec.Paused:
		return false
	}
	return workload.IsReady(pod) && activity.RunOf(pod).AfterCleanExit || spec.PodExec != nil && diagnosis.FailsOnlyDefaultProbe(pod)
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
	c.culler.CountCull(activity.CauseIdle)
	return c.events.Announce(ctx, workspace, events.Note{Type: corev1.EventTypeNormal, Reason: "Culled", Message: "Paused by an activity rule " + why})
}
