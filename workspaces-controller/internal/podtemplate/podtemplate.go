// Package podtemplate builds a Workspace's pod template. It matches Kubeflow's field for field and
// in list order, since any difference would show as a pending restart after a takeover.
package podtemplate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/render"
)

// Container is the name of the server's container.
const Container = "main"

// Selector picks the Workspace's pod, and no v1 Notebook's.
func Selector(workspace string) map[string]string {
	return map[string]string{v1beta1.WorkspaceNameLabel: workspace, "statefulset": workspace}
}

// Build needs a choice with both options. The result shares no memory with it.
func Build(choice options.Choice, serviceAccount string) (corev1.PodTemplateSpec, error) {
	kind, own := &choice.Kind.Spec.PodTemplate, &choice.Workspace.Spec.PodTemplate
	ports, err := containerPorts(choice.Image)
	if err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	env, err := environment(choice)
	if err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	storage := storageFor(own.Volumes, kind)
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      labels.Merge(labels.Merge(kind.PodMetadata.Labels, workload.PassedLabels(own.PodMetadata.Labels)), Selector(choice.Workspace.Name)),
			Annotations: labels.Merge(kind.PodMetadata.Annotations, workload.PassedAnnotations(own.PodMetadata.Annotations)),
		},
		Spec: corev1.PodSpec{
			ServiceAccountName: serviceAccount,
			SecurityContext:    kind.SecurityContext,
			Affinity:           choice.Pod.Spec.Affinity,
			NodeSelector:       choice.Pod.Spec.NodeSelector,
			Tolerations:        choice.Pod.Spec.Tolerations,
			Volumes:            storage.volumes,
			Containers: []corev1.Container{{
				Name:            Container,
				Image:           choice.Image.Spec.Image,
				ImagePullPolicy: cmp.Or(choice.Image.Spec.ImagePullPolicy, corev1.PullIfNotPresent),
				Ports:           ports,
				Env:             env,
				Resources:       choice.Pod.Spec.Resources,
				VolumeMounts:    storage.mounts,
				SecurityContext: kind.ContainerSecurityContext,
				StartupProbe:    kind.Probes.StartupProbe,
				LivenessProbe:   kind.Probes.LivenessProbe,
				ReadinessProbe:  kind.Probes.ReadinessProbe,
			}},
		},
	}
	return *template.DeepCopy(), nil
}

func containerPorts(image *v1beta1.ImageOption) ([]corev1.ContainerPort, error) {
	var ports []corev1.ContainerPort
	for _, port := range image.Spec.Ports {
		next := corev1.ContainerPort{Name: fmt.Sprintf("http-%d", port.Port), ContainerPort: port.Port, Protocol: corev1.ProtocolTCP}
		if slices.Contains(ports, next) {
			return nil, fmt.Errorf("imageConfig %q lists port %d twice", image.ID, port.Port)
		}
		ports = append(ports, next)
	}
	return ports, nil
}

func environment(choice options.Choice) ([]corev1.EnvVar, error) {
	renderer, env := render.New(choice.Path), slices.Clone(choice.Kind.Spec.PodTemplate.ExtraEnv)
	for i, variable := range env {
		var err error
		if env[i].Value, err = renderer.Render(variable.Value); err != nil {
			return nil, fmt.Errorf("spec.podTemplate.extraEnv[%s].value: %w", variable.Name, err)
		}
	}
	return env, nil
}
