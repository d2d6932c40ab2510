package workspace

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/route"
)

// fitToPod gives the plan the ports that the running pod expects, so that its route and probes keep working
// after an edit of the kind. Such an edit is then a pending restart.
func (c *controller) fitToPod(ctx context.Context, p plan, running workload.Running, report *reconciler.Report) (plan, workload.Running) {
	if running.StatefulSet == nil || workload.IsStopped(running.StatefulSet) || p.Image == nil {
		return p, running
	}
	started := route.ParseProxies(running.StatefulSet.Annotations[route.StartedAnnotation])
	if started == nil {
		started = c.firstProxies.Of(p.Kind)
	}
	wanted := route.ProxiesOf(p.Kind)
	if equality.Semantic.DeepEqual(started, wanted) {
		return p, running
	}
	var expected route.Proxies
	p.Kind, expected = started.Routable(p.Path, c.settings).Fit(p.Kind, running.Held)
	for _, port := range p.Image.Spec.Ports {
		running.Held = running.Held || !equality.Semantic.DeepEqual(expected[port.ID], wanted[port.ID])
	}
	report.Fail("StatefulSetFailed", c.recordProxies(ctx, p.Workspace, running.StatefulSet, expected))
	return p, running
}

func (c *controller) recordProxies(ctx context.Context, workspace *v1beta1.Workspace, live *appsv1.StatefulSet, proxies route.Proxies) error {
	record := proxies.String()
	_, err := c.servers.Update(ctx, workspace, live, func(target *appsv1.StatefulSet) bool {
		changed := target.Annotations[route.StartedAnnotation] != record
		metav1.SetMetaDataAnnotation(&target.ObjectMeta, route.StartedAnnotation, record)
		return changed
	})
	return err
}
