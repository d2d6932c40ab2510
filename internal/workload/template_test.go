package workload

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func podTemplate(image string, env ...corev1.EnvVar) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image, Env: env}}}}
}

// If this fails after an update of the Kubernetes types, every pod would restart on upgrade. The
// digest is that of the JSON {"containers":[{"image":"lab:1","name":"main","resources":{"limits":{"cpu":"500m"}}}]}.
func TestTheHashOfPodInputsNeverChanges(t *testing.T) {
	spec := podTemplate("lab:1").Spec
	spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("0.5")}
	spec.Volumes, spec.NodeSelector = []corev1.Volume{}, map[string]string{}
	if got := hashOf(canonical(spec)); got != "v1:a9c31de1d27b55b52bab954d" {
		t.Errorf("got %s", got)
	}
}

func TestWhenATemplateIsWritten(t *testing.T) {
	extra := corev1.EnvVar{Name: "A", Value: "b"}
	for name, test := range map[string]struct {
		// recorded is the annotation's format; empty for a workload that Kubeflow's controller made.
		recorded             string
		desired              corev1.PodTemplateSpec
		inputs               string
		replaceable, written bool
	}{
		"takeover of a running pod":        {"", podTemplate("lab:2"), "new", false, false},
		"takeover with no pod":             {"", podTemplate("lab:2"), "new", true, true},
		"a hash of another format":         {"v0:", podTemplate("lab:2"), "new", false, false},
		"the owner asks":                   {"v1:", podTemplate("lab:2"), "new", false, true},
		"a new default, running":           {"v1:", podTemplate("lab:2", extra), "old", false, false},
		"a new default, not running":       {"v1:", podTemplate("lab:2", extra), "old", true, true},
		"a dropped default, running":       {"v1:", podTemplate("lab:1"), "old", false, false},
		"a dropped default, not running":   {"v1:", podTemplate("lab:1"), "old", true, true},
		"only others' additions, no pod":   {"v1:", podTemplate("lab:1", extra), "old", true, false},
		"takeover of an equal one, no pod": {"", podTemplate("lab:1", extra), "old", true, false},
	} {
		var workload metav1.ObjectMeta
		var live corev1.PodTemplateSpec
		newTemplate(podTemplate("lab:1", extra), "old").write(&workload, &live)
		live.Spec.Containers = append([]corev1.Container{{Name: "injected"}}, live.Spec.Containers...)
		live.Spec.DNSPolicy = corev1.DNSClusterFirst
		for _, key := range []string{inputsAnnotation, templateAnnotation} {
			if workload.Annotations[key] = test.recorded + workload.Annotations[key][len(hashFormat):]; test.recorded == "" {
				delete(workload.Annotations, key)
			}
		}

		wanted := newTemplate(test.desired, test.inputs)
		wanted.sync(&workload, &live, test.replaceable)
		if written := live.Spec.DNSPolicy == ""; written != test.written {
			t.Errorf("%s: written is %t", name, written)
		}
		if wanted.sync(&workload, &live, test.replaceable) {
			t.Errorf("%s: a second pass changes something", name)
		}
	}
}
