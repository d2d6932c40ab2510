package tensorboard

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

const (
	// NameLabel marks a Tensorboard's pod. No other kind passes a label with this prefix to its pods.
	NameLabel = workload.OwnKeyPrefix + "tensorboard"
	// appLabel is all that Kubeflow's controller selects by, and Kubeflow's web app gives it to Notebooks too.
	appLabel = "app"

	containerName = "tensorboard"
	containerPort = 6006
	program       = "/usr/local/bin/tensorboard"
	logDirFlag    = "--logdir="
	bindAllFlag   = "--bind_all"
	claimVolume   = "tbpd"
	gcpVolume     = "gcp-creds"
	probePeriod   = 5
)

func desiredViewer(board *v1alpha1.Tensorboard, source logs, options Options) workload.Viewer {
	return workload.Viewer{
		Name:      board.Name,
		Selector:  podSelector(board.Name),
		Template:  corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels(board)}, Spec: podSpec(source, options)},
		Inputs:    source.identity(),
		Outdated:  func(live *corev1.PodTemplateSpec) bool { return servesOtherLogs(&live.Spec, source) },
		Claim:     source.claim,
		NearClaim: options.rwoScheduling,
		Generated: true,
	}
}

func podSelector(name string) map[string]string {
	return map[string]string{appLabel: name, NameLabel: name}
}

func podLabels(board *v1alpha1.Tensorboard) map[string]string {
	return labels.Merge(workload.PassedLabels(board.Labels), podSelector(board.Name))
}

func podSpec(source logs, options Options) corev1.PodSpec {
	server := corev1.Container{
		Name:            containerName,
		Image:           options.image,
		ImagePullPolicy: corev1.PullIfNotPresent,
		Command:         []string{program},
		Args:            []string{logDirFlag + asText(source.dir), bindAllFlag},
		WorkingDir:      "/",
		Ports:           []corev1.ContainerPort{{ContainerPort: containerPort}},
		Resources:       corev1.ResourceRequirements{Requests: corev1.ResourceList(options.requests), Limits: corev1.ResourceList(options.limits)},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(containerPort)}},
			PeriodSeconds: probePeriod,
		},
	}
	spec := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways, ServiceAccountName: options.serviceAccount}
	// Both Secrets are optional, as a bucket may be public or open to the pod's own identity.
	switch {
	case source.claim != "":
		server.VolumeMounts = []corev1.VolumeMount{{Name: claimVolume, ReadOnly: true, MountPath: source.dir, SubPath: source.subPath}}
		spec.Volumes = []corev1.Volume{{Name: claimVolume, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: source.claim},
		}}}
		spec.InitContainers = waitForFolder(server, source)
	case strings.HasPrefix(source.dir, "gs://"):
		server.VolumeMounts = []corev1.VolumeMount{{Name: gcpVolume, ReadOnly: true, MountPath: "/secret/gcp"}}
		spec.Volumes = []corev1.Volume{{Name: gcpVolume, VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: "user-gcp-sa", Optional: new(true)},
		}}}
	}
	if source.claim == "" && options.envSecret != "" {
		server.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: options.envSecret}, Optional: new(true),
		}}}
	}
	spec.Containers = []corev1.Container{server}
	return spec
}

// asText keeps the kubelet from replacing $(NAME) in an argument with a variable.
func asText(argument string) string { return strings.ReplaceAll(argument, "$", "$$") }
