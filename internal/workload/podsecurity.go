package workload

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

const (
	enforceLabel = "pod-security.kubernetes.io/enforce"
	// The user and group of Kubeflow's notebook images, who own the files on most claims.
	notebookUser, notebookGroup = 1000, 100
)

// There is no fsGroup, with which the kubelet would change the group of every file on the claim.
func restrictedPod() *corev1.PodSecurityContext {
	return &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(notebookUser)), RunAsGroup: new(int64(notebookGroup)),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

// restrict makes a pod pass the restricted level of Pod Security.
func restrict(spec *corev1.PodSpec) {
	spec.SecurityContext = restrictedPod()
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].SecurityContext = &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			}
		}
	}
}

func isRestricted(spec *corev1.PodSpec) bool {
	return equality.Semantic.DeepEqual(spec.SecurityContext, restrictedPod())
}

// MustRestrict reports whether the namespace enforces the restricted level of Pod Security.
func (d Deployed) MustRestrict(namespace *corev1.Namespace) bool {
	return namespace.Labels[enforceLabel] == "restricted" || d.violatesRestricted()
}

// violatesRestricted also detects a level that is the cluster's default, which no label shows.
func (d Deployed) violatesRestricted() bool {
	return strings.Contains(d.Refusal(), `violates PodSecurity "restricted`)
}
