package notebook

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/grant"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/internal/culling"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

type controller struct {
	client   client.Client
	options  Options
	settings routing.Settings
	servers  *apply.StatefulSets
	exposer  *expose.Exposer
	culler   *culling.Culler
	grants   *grant.Grants
	counters counters
}

func (c *controller) reconcile(ctx context.Context, notebook *v1beta1.Notebook, report *reconciler.Report) {
	notebook.Spec.Unpack()
	running := workload.Running{Unknown: true}
	// The web app uses foreground deletion, which a recreated child would delay.
	if notebook.DeletionTimestamp == nil {
		running = c.run(ctx, notebook, report)
	}
	if running.Unknown {
		c.culler.Pause(client.ObjectKeyFromObject(notebook))
		c.exposer.Keep(ctx, notebook, report)
		c.grants.AtSidecar(ctx, notebook, nil, nil, grant.Request{}, report)
		return
	}
	route := desiredRoute(notebook, c.settings, report.Warn)
	basePath := cmp.Or(route.Rules[0].Rewrite, route.Rules[0].Prefix)
	probe := c.options.culling.Request(servicePort, basePath)
	exposed := expose.Exposed{Route: publish.Outcome{State: publish.Pending, Reason: "NoServer", Message: "The route waits for the Notebook's StatefulSet"}}
	if running.StatefulSet != nil {
		service := desiredService(notebook, &running.StatefulSet.Spec.Template).OfStatefulSet(running.StatefulSet)
		service, route = withExtraPorts(notebook, service, route, c.options.extraPorts, c.settings, report.Warn)
		service.Probes = c.grants.AtWaypoint(ctx, notebook.Namespace, probe)
		exposed = c.exposer.Expose(ctx, notebook, service, route, expose.PhaseOfServer(running), report)
		running.Held = running.Held || exposed.HostChangePending
	} else {
		c.exposer.Keep(ctx, notebook, report)
	}
	c.grants.AtSidecar(ctx, notebook, exposed.Service, running.Pod, probe, report)
	server := culling.Server{
		Pod: running.Pod, Failing: running.Diagnosis.State == diagnosis.Failing, NeverReadySince: running.NeverReadySince,
		Service: exposed.Service, BasePath: basePath,
	}
	activity := c.culler.Check(ctx, notebook, server, report)

	if report.AwaitsGateway() {
		return
	}
	problem, _ := report.Summary()
	status := desiredStatus(notebook, findings{
		Running: running, problem: problem, culling: activity,
		route: exposed.Route, routed: report.Routed(exposed.Route, notebook.Status.ReadyReplicas > 0), routeIsSettling: report.RouteIsSettling(),
	}, time.Now())
	if notebook.Status.Conditions == nil || !equality.Semantic.DeepEqual(status, notebook.Status) {
		report.Fail("StatusFailed", reconciler.WriteStatus(ctx, c.client, notebook, status))
	}
}

func (c *controller) run(ctx context.Context, notebook *v1beta1.Notebook, report *reconciler.Report) workload.Running {
	if problem, found := specProblem(notebook); found {
		report.Warn(problem.Reason, problem.Message)
		return c.servers.Keep(ctx, notebook, isStopped(notebook), report)
	}
	running := c.servers.Run(ctx, notebook, desiredServer(notebook, c.options.addFSGroup, report.Warn), report)
	c.counters.countCreation(notebook.Namespace, running)
	return running
}
