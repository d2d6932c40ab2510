package notebook

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

var childrenOfNotebooks = children.Kind{Of: func(notebook client.ObjectKey) children.Description {
	return children.Description{
		Name: notebook.Name, RouteName: routeName(notebook), Path: routing.NotebookPath(notebook.Namespace, notebook.Name),
		Selector: map[string]string{selectorLabel: notebook.Name}, OwnKey: NameLabel, IsPort: expose.IsHTTPPort(notebook.Name, servicePort),
		IsExtraPort: func(port corev1.ServicePort) bool { return port == extraServicePort(notebook.Name, port.Port) },
		IsPod:       isGeneratedPod,
	}
}}

// isGeneratedPod looks for what both controllers add to every Notebook's pod. The Notebook itself can
// set the values.
func isGeneratedPod(pod *corev1.PodTemplateSpec) bool {
	server := pod.Spec.Containers[0]
	return pod.Labels[NameLabel] != "" && server.WorkingDir != "" &&
		slices.ContainsFunc(server.Env, func(variable corev1.EnvVar) bool { return variable.Name == prefixVariable })
}

func routeName(notebook client.ObjectKey) string {
	return "notebook-" + notebook.Namespace + "-" + notebook.Name
}
