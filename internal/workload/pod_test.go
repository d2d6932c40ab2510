package workload

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

func TestTrimPodKeepsOnlyWhatIsRead(t *testing.T) {
	for given, want := range map[string]string{
		"spec: {nodeName: a, hostNetwork: true, hostname: b, schedulingGates: [{name: c}]}": "spec: {nodeName: a, hostNetwork: true, schedulingGates: [{name: c}]}",
		"metadata: {labels: {a: b}, managedFields: [{manager: c}]}":                         "metadata: {labels: {a: b}}",
		"status: {containerStatuses: [{name: a, image: b, restartCount: 2}]}":               "status: {containerStatuses: [{name: a, restartCount: 2}]}",

		"spec: {containers: [{name: a, image: b, ports: [{containerPort: 80}], resources: {limits: {cpu: 1, memory: 1Gi}}}]}": "spec: {containers: [{name: a, ports: [{containerPort: 80}], resources: {limits: {memory: 1Gi}}}]}",

		"spec: {containers: [{volumeMounts: [{name: a}, {name: b}]}], volumes: [{name: a, emptyDir: {}}, {name: b, secret: {}}]}": "spec: {containers: [{volumeMounts: [{name: a}]}], volumes: [{name: a, emptyDir: {}}]}",
	} {
		if got, err := TrimPod(fromYAML[corev1.Pod](t, given)); err != nil || !equality.Semantic.DeepEqual(got, fromYAML[corev1.Pod](t, want)) {
			t.Errorf("{%s} gives %v, %v", given, got, err)
		}
	}
}
