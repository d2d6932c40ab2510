package pvcviewer

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

type controller struct {
	client       client.Client
	options      Options
	deployments  *apply.Deployments
	exposer      *expose.Exposer
	defaultProbe bool
}

func (c *controller) reconcile(ctx context.Context, viewer *v1alpha1.PVCViewer, report *reconciler.Report) {
	viewer.Spec.Unpack()
	// The web app uses foreground deletion, which a recreated child would delay.
	if viewer.DeletionTimestamp != nil {
		c.exposer.Keep(ctx, viewer, report)
		c.writeStatus(ctx, viewer, c.deployments.Observe(ctx, viewer, report), viewer.Status.URL, viewer.Status.Ready, nil, report)
		return
	}
	deployed := c.deployments.Run(ctx, viewer, func() (workload.Viewer, error) {
		if err := podSpecErrors(viewer).ToAggregate(); err != nil {
			return workload.Viewer{}, err
		}
		desired := desiredViewer(viewer)
		if c.defaultProbe {
			desired.ProbePort = parseNetworking(viewer, c.options.basePrefixes).target
		}
		return desired, nil
	}, report)
	url, route := c.route(ctx, viewer, deployed, report)
	if len(viewer.Status.Conditions) == 0 && report.AwaitsGateway() {
		return
	}

	var conditions []metav1.Condition
	if problem, found := report.Summary(); found {
		conditions = append(conditions, metav1.Condition{Type: "Reconciled", Status: metav1.ConditionFalse, Reason: problem.Reason, Message: problem.Message})
	}
	if route.State != "" {
		conditions = append(conditions, route.Condition(viewer))
	}
	c.writeStatus(ctx, viewer, deployed, url, report.Routed(route, viewer.Status.Ready), conditions, report)
}

// route withdraws whatever the Deployment's state, so that nothing wrong there can keep a route open. The
// outcome is empty if no route is asked for, or the route is left as it is.
func (c *controller) route(ctx context.Context, viewer *v1alpha1.PVCViewer, deployed workload.Deployed, report *reconciler.Report) (url string, outcome publish.Outcome) {
	network := parseNetworking(viewer, c.options.basePrefixes)
	if network.refused != nil {
		outcome = publish.Outcome{State: publish.Refused, Reason: "PrefixNotAllowed", Message: network.refused.Error()}
		report.Route(outcome, nil)
	}
	if network.path == "" || workload.CheckOwnerName(viewer.Name) != nil {
		c.exposer.Withdraw(ctx, viewer, report)
		return "", outcome
	}
	for _, fault := range network.ignored {
		report.Warn("InvalidNetworking", "Ignoring "+fault.Error())
	}
	// The path is in the viewer's own spec, so a restart alone would not help.
	if stale := workload.StalePath(&viewer.Spec.PodSpec, network.path, viewer.Namespace, viewer.Name); stale != "" {
		report.Warn("PrefixMismatch", "spec.podSpec was made for "+stale+", in another namespace. Change that to "+network.path+", or close the viewer and open it again")
	}
	if deployed.Unknown && deployed.Deployment == nil {
		return network.path, c.exposer.Keep(ctx, viewer, report).Route
	}
	service := desiredService(viewer, network).OfDeployment(deployed.Deployment)
	return network.path, c.exposer.Expose(ctx, viewer, service, desiredRoute(viewer, network), report).Route
}

func (c *controller) writeStatus(ctx context.Context, viewer *v1alpha1.PVCViewer, deployed workload.Deployed, url string, routed bool, own []metav1.Condition, report *reconciler.Report) {
	if status := desiredStatus(viewer.Status, deployed, url, routed, own, time.Now()); !deployed.Unknown && !equality.Semantic.DeepEqual(status, viewer.Status) {
		report.Fail("StatusFailed", reconciler.WriteStatus(ctx, c.client, viewer, status))
	}
}
