package workload

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestStalePath(t *testing.T) {
	for value, want := range map[string]string{
		"/notebook/old/lab": "/notebook/old/lab", "--base=/notebook/old/lab/": "/notebook/old/lab", "/notebook/team-2/lab/api": "/notebook/team-2/lab",
		"/notebook/team/lab": "", "/notebook/old/lab-2": "", "/home/notebook/old/lab": "", "": "",
	} {
		for _, container := range []corev1.Container{{Args: []string{value}}, {Env: []corev1.EnvVar{{Value: value}}}} {
			if got := StalePath(&corev1.PodSpec{Containers: []corev1.Container{container}}, "/notebook/team/lab/", "team", "lab"); got != want {
				t.Errorf("%q gives %q", value, got)
			}
		}
	}
}
