package pvcviewer

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	shared "github.com/kubeflowrouting/kubeflow-routing/internal/viewer"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// controller is the [shared.Kind] of PVCViewers.
type controller struct {
	shared.Children
	options      Options
	defaultProbe bool
}

func (c *controller) Describe(viewer *v1alpha1.PVCViewer) (workload.Viewer, error) {
	viewer.Spec.Unpack()
	if err := podSpecErrors(viewer).ToAggregate(); err != nil {
		return workload.Viewer{}, err
	}
	desired := desiredViewer(viewer)
	if c.defaultProbe {
		desired.ProbePort = parseNetworking(viewer, c.options.basePrefixes).target
	}
	return desired, nil
}

// Route withdraws whatever the Deployment's state, so that nothing wrong there can keep a route open.
func (c *controller) Route(ctx context.Context, viewer *v1alpha1.PVCViewer, deployed workload.Deployed, report *reconciler.Report) (outcome publish.Outcome) {
	network := parseNetworking(viewer, c.options.basePrefixes)
	if network.refused != nil {
		outcome = publish.Outcome{State: publish.Refused, Reason: "PrefixNotAllowed", Message: network.refused.Error()}
		report.Route(outcome, nil)
	}
	if network.path == "" || workload.CheckOwnerName(viewer.Name) != nil {
		c.Exposer.Withdraw(ctx, viewer, report)
		return outcome
	}
	for _, fault := range network.ignored {
		report.Warn("InvalidNetworking", "Ignoring "+fault.Error())
	}
	// The path is in the viewer's own spec, so a restart alone would not help.
	if stale := workload.StalePath(&viewer.Spec.PodSpec, network.path, viewer.Namespace, viewer.Name); stale != "" {
		report.Warn("PrefixMismatch", "spec.podSpec was made for "+stale+", in another namespace. Change that to "+network.path+", or close the viewer and open it again")
	}
	if deployed.Unknown && deployed.Deployment == nil {
		return c.Exposer.Keep(ctx, viewer, report).Route
	}
	service := desiredService(viewer, network).OfDeployment(deployed.Deployment)
	return c.Exposer.Expose(ctx, viewer, service, desiredRoute(viewer, network), expose.PhaseOfViewer(deployed), report).Route
}

func (*controller) Stored(viewer *v1alpha1.PVCViewer) (hasStatus, ready bool) {
	return len(viewer.Status.Conditions) > 0, viewer.Status.Ready
}

func (c *controller) Status(viewer *v1alpha1.PVCViewer, found shared.Observed) (any, bool) {
	var conditions []metav1.Condition
	if problem := found.Problem; problem.Reason != "" {
		conditions = append(conditions, metav1.Condition{Type: "Reconciled", Status: metav1.ConditionFalse, Reason: problem.Reason, Message: problem.Message})
	}
	if found.Route.State != "" {
		conditions = append(conditions, found.Route.Condition(viewer))
	}
	url := viewer.Status.URL
	if viewer.DeletionTimestamp == nil && workload.CheckOwnerName(viewer.Name) == nil {
		url = parseNetworking(viewer, c.options.basePrefixes).path
	}
	status := desiredStatus(viewer.Status, found.Deployed, url, found.Routed, conditions, time.Now())
	return status, !equality.Semantic.DeepEqual(status, viewer.Status)
}
