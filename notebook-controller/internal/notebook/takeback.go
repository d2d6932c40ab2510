package notebook

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

func (c *controller) takeBack(ctx context.Context, notebook *v1beta1.Notebook, check *preview.Findings) {
	switch containers := notebook.Spec.Template.Spec.Containers; {
	case notebook.Spec.TooLarge():
		check.Obstacle("its spec is too large to be checked")
	case notebook.Spec.Unreadable() != "":
		check.Obstacle("its spec cannot be read, so Kubeflow's controller could list no Notebook")
	case len(containers) == 0:
		check.Obstacle("it has no container, which puts Kubeflow's controller in a crash loop")
	case containers[0].Ports != nil && len(containers[0].Ports) == 0:
		check.Obstacle("its first container has ports: [], which puts Kubeflow's controller in a crash loop")
	}
	ignoreWarning := func(string, string) {}
	live := c.servers.TakeBack(ctx, notebook, notebook.Name, check)
	if _, broken := specProblem(notebook); live != nil && !broken {
		// Kubeflow's controller writes a template's labels and annotations only at creation.
		check.Template(live, &corev1.PodTemplateSpec{ObjectMeta: live.ObjectMeta, Spec: podSpec(notebook, c.options.addFSGroup, ignoreWarning)})
	}
	c.exposer.TakeBack(ctx, notebook, notebook.Name, desiredRoute(notebook, c.settings, ignoreWarning).Name, check)
}
