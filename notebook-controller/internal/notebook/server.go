package notebook

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	// NameLabel is how Kubeflow's web app finds a Notebook's pod.
	NameLabel     = "notebook-name"
	selectorLabel = "statefulset"

	prefixVariable    = "NB_PREFIX"
	defaultPort       = 8888
	defaultWorkingDir = "/home/jovyan"
	defaultFSGroup    = 100
)

// warnFunc reports input that was accepted despite a problem.
type warnFunc func(reason, message string)

func isStopped(notebook *v1beta1.Notebook) bool {
	return metav1.HasAnnotation(notebook.ObjectMeta, v1.StopAnnotation)
}

// isAwaited reports whether the status is behind a creation, a start or a stop.
func isAwaited(notebook *v1beta1.Notebook) bool {
	return isStopped(notebook) == (notebook.Status.ReadyReplicas > 0)
}

// specProblem says why no pod can be made for the Notebook.
func specProblem(notebook *v1beta1.Notebook) (problem reconciler.Problem, found bool) {
	switch err := workload.CheckOwnerName(notebook.Name); {
	case err != nil:
		return reconciler.Problem{Reason: "NameTooLong", Message: err.Error()}, true
	case notebook.Spec.Unreadable() != "":
		return reconciler.Problem{Reason: "InvalidSpec", Message: "spec cannot be read: " + notebook.Spec.Unreadable()}, true
	case sizeOf(notebook.Labels)+sizeOf(podAnnotations(notebook)) > lenient.MaxSpecSize:
		message := fmt.Sprintf("the labels and annotations for the pod are over the limit of %d KiB, so the pod stays as it is", lenient.MaxSpecSize>>10)
		return reconciler.Problem{Reason: "InvalidSpec", Message: message}, true
	case len(notebook.Spec.Template.Spec.Containers) == 0:
		return reconciler.Problem{Reason: "InvalidSpec", Message: "spec.template.spec.containers needs at least one container"}, true
	}
	return reconciler.Problem{}, false
}

func sizeOf(metadata map[string]string) (size int) {
	for key, value := range metadata {
		size += len(key) + len(value)
	}
	return size
}

func podAnnotations(notebook *v1beta1.Notebook) map[string]string {
	annotations := workload.PassedAnnotations(notebook.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == v1.StopAnnotation || strings.Contains(key, "kubectl") || strings.Contains(key, "notebook")
	})
	return annotations
}

func desiredServer(notebook *v1beta1.Notebook, addFSGroup bool, warn warnFunc) workload.Server {
	selector := map[string]string{selectorLabel: notebook.Name}
	ownerLabels := workload.PassedLabels(notebook.Labels)
	return workload.Server{
		Name:        notebook.Name,
		OwnerLabels: ownerLabels,
		Selector:    selector,
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{
				Labels:      labels.Merge(ownerLabels, labels.Set{selectorLabel: notebook.Name, NameLabel: notebook.Name}),
				Annotations: podAnnotations(notebook),
			},
			Spec: podSpec(notebook, addFSGroup, warn),
		},
		Inputs:  notebook.Spec.Template.Spec,
		Path:    routing.NotebookPath(notebook.Namespace, notebook.Name),
		Stopped: isStopped(notebook),
	}
}

// podSpec must give exactly what Kubeflow's controller gives, down to the order of lists.
func podSpec(notebook *v1beta1.Notebook, addFSGroup bool, warn warnFunc) corev1.PodSpec {
	spec := *notebook.Spec.Template.Spec.DeepCopy()
	server := &spec.Containers[0]
	if server.WorkingDir == "" {
		server.WorkingDir = defaultWorkingDir
	}
	if len(server.Ports) == 0 {
		server.Ports = []corev1.ContainerPort{{Name: "notebook-port", ContainerPort: defaultPort, Protocol: corev1.ProtocolTCP}}
	}
	prefix := strings.TrimSuffix(routing.NotebookPath(notebook.Namespace, notebook.Name), "/")
	if i := slices.IndexFunc(server.Env, func(v corev1.EnvVar) bool { return v.Name == prefixVariable }); i < 0 {
		server.Env = append(server.Env, corev1.EnvVar{Name: prefixVariable, Value: prefix})
	} else if strings.TrimSuffix(server.Env[i].Value, "/") != prefix {
		warn("PrefixMismatch", fmt.Sprintf("spec.template.spec.containers[0].env[%d] sets %s to something other than %s, where the Notebook is routed", i, prefixVariable, prefix))
	}
	if addFSGroup && spec.SecurityContext == nil {
		spec.SecurityContext = &corev1.PodSecurityContext{FSGroup: new(int64(defaultFSGroup))}
	}
	return spec
}
