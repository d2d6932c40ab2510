package pvcviewer

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
)

// desiredStatus mirrors the Deployment, and adds our own conditions.
func desiredStatus(stored v1alpha1.PVCViewerStatus, deployed workload.Deployed, url string, routed bool, own []metav1.Condition, now time.Time) v1alpha1.PVCViewerStatus {
	status := v1alpha1.PVCViewerStatus{Ready: routed && deployed.ReadyReplicas() > 0, URL: url}
	if deployed.Deployment != nil {
		for _, c := range deployed.Deployment.Status.Conditions {
			status.Conditions = append(status.Conditions, v1alpha1.PVCViewerCondition{
				Type: string(c.Type), Status: string(c.Status), Reason: c.Reason, Message: events.Truncate(c.Message),
				LastUpdateTime: c.LastUpdateTime, LastTransitionTime: c.LastTransitionTime,
			})
		}
	}
	for _, c := range own {
		since := reconciler.Since(stored.Conditions, now, func(old v1alpha1.PVCViewerCondition) (metav1.Time, bool) {
			return old.LastTransitionTime, old.Type == c.Type && old.Status == string(c.Status)
		})
		status.Conditions = append(status.Conditions, v1alpha1.PVCViewerCondition{
			Type: c.Type, Status: string(c.Status), Reason: c.Reason, Message: events.Truncate(c.Message), LastTransitionTime: since,
		})
	}
	return status
}
