package workspace

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/grant"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/culling"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/route"
)

type controller struct {
	client   client.Client
	server   client.Reader // never reads from a cache
	events   *events.Writer
	accounts *owned.Set[*corev1.ServiceAccount]
	bindings *owned.Set[*rbacv1.RoleBinding]
	servers  *apply.StatefulSets
	exposer  *expose.Exposer
	culler   *culling.Culler
	prober   probe.Prober
	grants   *grant.Grants

	settings     routing.Settings
	firstProxies route.FirstSeen
}

// reconcile takes every step that it can: whatever is wrong, a pause is honoured, roles are revoked
// and activity is tracked.
func (c *controller) reconcile(ctx context.Context, workspace *v1beta1.Workspace, report *reconciler.Report) {
	// A recreated child would delay a foreground deletion.
	if workspace.DeletionTimestamp != nil {
		c.exposer.Keep(ctx, workspace, report)
		c.culler.Forget(client.ObjectKeyFromObject(workspace))
		return
	}
	kind, err := c.kindOf(ctx, workspace)
	if err != nil {
		report.Fail("KindUnknown", err)
		c.culler.Pause(client.ObjectKeyFromObject(workspace))
		c.servers.Keep(ctx, workspace, workspace.Spec.Paused, report)
		c.exposer.Keep(ctx, workspace, report)
		return
	}
	plan := planFor(workspace, kind, report)
	account := c.grantAccess(ctx, plan, report)
	running := c.run(ctx, plan, account, report)
	plan, running = c.fitToPod(ctx, plan, running, report)
	exposed := c.expose(ctx, plan, running, report)
	running.Held = running.Held || exposed.HostChangePending
	c.grants.AtSidecar(ctx, workspace, exposed.Service, running.Pod, c.prober.Request(plan.Choice), report)
	if running.Unknown {
		c.culler.Pause(client.ObjectKeyFromObject(workspace))
		return
	}
	severalPods := c.reportDuplicates(ctx, workspace, report)

	routed := report.Routed(exposed.Route, workspace.Status.State == v1beta1.StateRunning)
	status := desiredStatus(plan, account, running, summarize(workspace, running).withProblems(report.Problems(), exposed.Route, routed), time.Now())

	target := probe.Target{Choice: plan.Choice, BehindWaypoint: exposed.BehindWaypoint}
	// A pause stops every pod, so one idle pod among several proves nothing.
	if canBeProbed(plan, running) && !severalPods {
		target.Running = running.Pod
	}
	if exposed.Service != nil {
		target.Service = exposed.Service.Name
	}
	verdict := c.culler.Track(ctx, target, &status, report)

	generation := workspace.Generation
	report.Fail("CullingFailed", c.culler.Annotate(ctx, workspace, verdict.Clock))
	if !equality.Semantic.DeepEqual(status, workspace.Status) {
		err = reconciler.WriteStatus(ctx, c.client, workspace, status)
		report.Fail("StatusFailed", err)
	}
	if err == nil && target.Running != nil && !c.culler.IsCurrent(workspace) {
		report.RecheckIn(time.Second)
	}
	// An owner who has just edited the Workspace is using it.
	if verdict.Pause != "" && err == nil && workspace.Generation == generation {
		report.Fail("PauseFailed", c.pause(ctx, workspace, verdict.Pause))
	}
}

// kindOf returns nil if there is no such kind.
func (c *controller) kindOf(ctx context.Context, workspace *v1beta1.Workspace) (*v1beta1.WorkspaceKind, error) {
	key, kind := client.ObjectKey{Name: string(workspace.Spec.Kind)}, &v1beta1.WorkspaceKind{}
	if key.Name == "" { // the schema lets a Workspace have no spec at all
		return nil, nil
	}
	if c.client.Get(ctx, key, kind) == nil {
		return kind, nil
	}
	// A kind that was applied together with its Workspace may not be cached yet.
	if err := c.server.Get(ctx, key, kind); err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("read WorkspaceKind %s: %w", key.Name, err))
	}
	return kind, nil
}
