package harness

import (
	"maps"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Environment returns the variables that a kubelet would give the manager of a controller's Deployment.
func Environment(t testing.TB, deployment *appsv1.Deployment) map[string]string {
	t.Helper()
	containers, settings := deployment.Spec.Template.Spec.Containers, map[string]string{}
	manager := containers[slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" })]
	data := func(name string) map[string]string {
		return Await[corev1.ConfigMap](t, deployment.Namespace, name).Data
	}
	for _, source := range manager.EnvFrom {
		maps.Copy(settings, data(source.ConfigMapRef.Name))
	}
	for _, variable := range manager.Env {
		settings[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil {
			settings[variable.Name] = data(from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key]
		}
	}
	return settings
}
