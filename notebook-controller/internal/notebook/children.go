package notebook

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

var childrenOfNotebooks = children.Kind{Of: func(notebook client.ObjectKey) children.Description {
	return children.Description{
		Name: notebook.Name, RouteName: routeName(notebook), Path: routing.NotebookPath(notebook.Namespace, notebook.Name),
		Selector: map[string]string{selectorLabel: notebook.Name}, IsPort: expose.IsHTTPPort(notebook.Name, servicePort),
		IsExtraPort: func(port corev1.ServicePort) bool { return port == extraServicePort(notebook.Name, port.Port) },
		IsPod:       func(pod *corev1.PodTemplateSpec) bool { return pod.Labels[NameLabel] == notebook.Name },
	}
}}

func routeName(notebook client.ObjectKey) string {
	return "notebook-" + notebook.Namespace + "-" + notebook.Name
}
