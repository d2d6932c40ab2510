package workspace

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/podtemplate"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/route"
)

func (c *controller) run(ctx context.Context, p plan, account string, report *reconciler.Report) workload.Running {
	workspace := p.Workspace
	if !p.buildable || account == "" {
		return c.servers.Keep(ctx, workspace, workspace.Spec.Paused, report)
	}
	template, err := podtemplate.Build(p.Choice, account)
	if err != nil {
		p.reportInvalidKind(err, report)
		return c.servers.Keep(ctx, workspace, workspace.Spec.Paused, report)
	}
	return c.servers.Run(ctx, workspace, workload.Server{
		Name: childName(workspace.Name), Labels: childLabels(workspace.Name), Selector: podtemplate.Selector(workspace.Name),
		Template: template, Path: pathOf(client.ObjectKeyFromObject(workspace)), Stopped: workspace.Spec.Paused,
		// Nothing of the kind is in here, so that editing it restarts no pod.
		Inputs:           workspace.Spec.PodTemplate,
		StartAnnotations: map[string]string{route.StartedAnnotation: route.ProxiesOf(p.Kind).String()},
	}, report)
}

// expose returns no outcome if it leaves the route as it is.
func (c *controller) expose(ctx context.Context, p plan, running workload.Running, report *reconciler.Report) expose.Exposed {
	workspace, probes := p.Workspace, c.grants.AtWaypoint(ctx, p.Workspace.Namespace, c.prober.Request(p.Choice))
	if running.StatefulSet == nil || p.Image == nil {
		return c.exposer.Keep(ctx, workspace, report, probes...)
	}
	ports := route.ServicePorts(&running.StatefulSet.Spec.Template)
	switch rules, err := route.Rules(p.Choice); {
	case err != nil:
		p.reportInvalidKind(err, report)
	case len(rules) == 0:
		p.reportInvalidKind(fmt.Errorf("no port of imageConfig %q is in spec.podTemplate.ports", p.Image.ID), report)
		c.exposer.Withdraw(ctx, workspace, report)
		return expose.Exposed{}
	case route.Serves(ports, rules):
		name, labels := childName(workspace.Name), childLabels(workspace.Name)
		service := expose.Service{Name: name, Labels: labels, Selector: podtemplate.Selector(workspace.Name), Ports: ports, Probes: probes}
		service.DefaultProbe = diagnosis.HasDefaultProbe(&running.StatefulSet.Spec.Template)
		// Any other name is one that Kubeflow's controller generated.
		if running.StatefulSet.Name == c.servers.FallbackName(workspace, name) {
			service = service.OfStatefulSet(running.StatefulSet)
		}
		return c.exposer.Expose(ctx, workspace, service, routing.Route{Name: name, Labels: labels, Rules: rules}, expose.PhaseOfServer(running), report)
	}
	// The kind no longer describes the pod, whose user must still reach it.
	return c.exposer.Keep(ctx, workspace, report, probes...)
}

// reportDuplicates deletes nothing, since either StatefulSet's pod may hold the user's work.
func (c *controller) reportDuplicates(ctx context.Context, workspace *v1beta1.Workspace, report *reconciler.Report) (severalPods bool) {
	warnIfSeveral(ctx, c.accounts, workspace, "ServiceAccounts", report)
	warnIfSeveral(ctx, c.exposer.Services, workspace, "Services", report)
	return warnIfSeveral(ctx, c.servers.Set, workspace, "StatefulSets", report)
}

func warnIfSeveral[T client.Object](ctx context.Context, set *owned.Set[T], workspace *v1beta1.Workspace, plural string, report *reconciler.Report) bool {
	// The step that applies the child has reported a failure to list.
	children, _ := set.List(ctx, workspace)
	if len(children) < 2 {
		return false
	}
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.GetName()
	}
	report.Warn(reasonDuplicateChild, fmt.Sprintf("the Workspace owns several %s (%s); only the first is kept up, so delete the others", plural, strings.Join(names, ", ")))
	return true
}
