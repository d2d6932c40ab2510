package tensorboard

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/viewer"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

// controller is the [viewer.Kind] of Tensorboards.
type controller struct {
	viewer.Children
	server  client.Reader // never reads from a cache
	options Options
}

func (c *controller) Describe(board *v1alpha1.Tensorboard) (workload.Viewer, error) {
	source, err := parseLogsPath(board.Spec.LogsPath)
	if err != nil {
		return workload.Viewer{}, err
	}
	return desiredViewer(board, source, c.options), nil
}

func (c *controller) Route(ctx context.Context, board *v1alpha1.Tensorboard, deployed workload.Deployed, report *reconciler.Report) publish.Outcome {
	if deployed.Unknown {
		return c.Exposer.Keep(ctx, board, report).Route
	}
	if workload.CheckOwnerName(board.Name) != nil {
		return publish.Outcome{}
	}
	reportMissingFolder(board.Spec.LogsPath, deployed.Pods, report)
	service := desiredService(board, deployed).OfDeployment(deployed.Deployment)
	return c.Exposer.Expose(ctx, board, service, desiredRoute(board), expose.PhaseOfViewer(deployed), report).Route
}

func (*controller) Stored(board *v1alpha1.Tensorboard) (hasStatus, ready bool) {
	return board.Status.Conditions != nil, board.Status.ReadyReplicas > 0
}

func (*controller) Status(board *v1alpha1.Tensorboard, found viewer.Observed) (any, bool) {
	status := desiredStatus(board.Status, found.Deployed, found.Route, found.Routed, found.Problem, time.Now())
	return status, board.DeletionTimestamp == nil && needsWrite(board.Status, status)
}
