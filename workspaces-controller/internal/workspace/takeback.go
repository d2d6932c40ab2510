package workspace

import (
	"context"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/podtemplate"
)

// takeBack checks no names, as Kubeflow's controller finds a Workspace's children by their owner.
func (c *controller) takeBack(ctx context.Context, workspace *v1beta1.Workspace, check *preview.Findings) {
	live := c.servers.TakeBack(ctx, workspace, "", check)
	c.exposer.TakeBackHost(ctx, workspace, check)
	kind, err := c.kindOf(ctx, workspace)
	check.Fail(err)
	// Where no template can be built, the reconcile has warned, and Kubeflow's controller writes none either.
	if p := planFor(workspace, kind, &reconciler.Report{}); live != nil && p.buildable {
		if theirs, err := podtemplate.Build(p.Choice, accountName(workspace.Name)); err == nil {
			check.Template(live, &theirs)
		}
	}
}
