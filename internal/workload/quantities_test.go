package workload

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestOnlyAnotherValueIsAnEdit(t *testing.T) {
	const container = "containers: [{name: main, %s}]"
	for place, edited := range map[string]bool{
		fmt.Sprintf(container, `resources: {limits: {memory: "%s"}, requests: {memory: 1Gi}}`):                  false,
		fmt.Sprintf(container, `env: [{name: A, valueFrom: {resourceFieldRef: {resource: a, divisor: "%s"}}}]`): false,
		`initContainers: [{name: first, resources: {requests: {memory: "%s"}}}]`:                                false,
		`volumes: [{name: shm, emptyDir: {sizeLimit: "%s"}}]`:                                                   false,
		`resources: {limits: {memory: "%s"}}`:                                                                   false,
		fmt.Sprintf(container, `env: [{name: limits, value: "%s"}]`):                                            true,
		fmt.Sprintf(container, `args: ["%s"]`):                                                                  true,
	} {
		with := func(quantity string) template {
			var spec corev1.PodSpec
			if err := yaml.UnmarshalStrict(fmt.Appendf(nil, place, quantity), &spec); err != nil {
				t.Fatal(err)
			}
			return newTemplate(corev1.PodTemplateSpec{Spec: spec}, spec)
		}
		for _, takenOver := range []bool{false, true} {
			var workload metav1.ObjectMeta
			var live corev1.PodTemplateSpec
			with("1Gi").write(&workload, &live)
			live.Spec.Containers = append([]corev1.Container{{Name: "injected"}}, live.Spec.Containers...)
			if takenOver && !edited {
				workload.Annotations = nil
				with("1073741824").sync(&workload, &live, false)
			}
			for quantity, want := range map[string]bool{"1Gi": false, "1073741824": edited, "1073741824000m": edited, "1G": true} {
				if wanted := with(quantity); wanted.inputsChanged(&workload, &live) != want || wanted.differs(&workload, &live) != want {
					t.Errorf("%s, taken over %t: an edit to %s should be %t", place, takenOver, quantity, want)
				}
			}
		}
	}
}
