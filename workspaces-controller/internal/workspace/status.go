package workspace

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// desiredStatus leaves the activity and lastRunningTime as they were. It sets only fields that
// Kubeflow's CRD has too: one that the server pruned would be written again in every reconcile.
func desiredStatus(p plan, account string, running workload.Running, summary summary, now time.Time) v1beta1.WorkspaceStatus {
	before := p.Workspace.Status
	status := v1beta1.WorkspaceStatus{
		Activity:           *before.Activity.DeepCopy(),
		LastRunningTime:    before.LastRunningTime,
		PendingRestart:     running.Held || len(p.redirects.ImageConfig.RedirectChain)+len(p.redirects.PodConfig.RedirectChain) > 0,
		PodTemplateOptions: p.redirects,
		PodTemplatePod:     v1beta1.PodStatus{ServiceAccountName: account},
		State:              summary.state,
		StateMessage:       events.Truncate(summary.message),
	}
	if p.Workspace.Spec.Paused {
		status.PauseTime = cmp.Or(before.PauseTime, now.UnixMilli())
	}
	if pod := running.Pod; pod != nil {
		status.PodTemplatePod = v1beta1.PodStatus{
			Name: pod.Name, NodeName: pod.Spec.NodeName, ServiceAccountName: account,
			Containers: containerNames(pod.Spec.Containers), InitContainers: containerNames(pod.Spec.InitContainers),
		}
	}
	return status
}

func containerNames(containers []corev1.Container) []v1beta1.ContainerName {
	var names []v1beta1.ContainerName
	for _, container := range containers {
		names = append(names, v1beta1.ContainerName{Name: container.Name})
	}
	return names
}
