package tensorboard

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

type controller struct {
	client      client.Client
	server      client.Reader // never reads from a cache
	options     Options
	deployments *apply.Deployments
	exposer     *expose.Exposer
}

func (c *controller) reconcile(ctx context.Context, board *v1alpha1.Tensorboard, report *reconciler.Report) {
	// The web app uses foreground deletion, which a recreated child would delay.
	if board.DeletionTimestamp != nil {
		c.exposer.Keep(ctx, board, report)
		return
	}
	deployed := c.deployments.Run(ctx, board, func() (workload.Viewer, error) {
		source, err := parseLogsPath(board.Spec.LogsPath)
		if err != nil {
			return workload.Viewer{}, err
		}
		return desiredViewer(board, source, c.options), nil
	}, report)
	if deployed.Unknown {
		c.exposer.Keep(ctx, board, report)
		return
	}
	reportMissingFolder(board.Spec.LogsPath, deployed.Pods, report)
	var route publish.Outcome
	if workload.CheckOwnerName(board.Name) == nil {
		route = c.exposer.Expose(ctx, board, desiredService(board, deployed).OfDeployment(deployed.Deployment), desiredRoute(board), report).Route
	}
	if board.Status.Conditions == nil && report.AwaitsGateway() {
		return
	}
	problem, _ := report.Summary()
	routed := report.Routed(route, board.Status.ReadyReplicas > 0)
	if status := desiredStatus(board.Status, deployed, route, routed, problem, time.Now()); needsWrite(board.Status, status) {
		report.Fail("StatusFailed", reconciler.WriteStatus(ctx, c.client, board, status))
	}
}
