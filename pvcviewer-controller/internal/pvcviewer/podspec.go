package pvcviewer

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kubeflowrouting/kubeflow-routing/internal/manifest"
)

const (
	maxPodSpecFileSize = 1 << 20

	viewerVolume     = "viewer-volume"
	fileBrowserName  = "pvcviewer"
	fileBrowserImage = "filebrowser/filebrowser:v2.32.0"
	fileBrowserPort  = 8080
)

func isEmpty(spec corev1.PodSpec) bool { return equality.Semantic.DeepEqual(spec, corev1.PodSpec{}) }

// readPodSpec returns an empty spec for an empty path. It refuses an unknown field, which may be a
// misspelled security setting.
func readPodSpec(path string) (spec corev1.PodSpec, err error) {
	if path == "" {
		return spec, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return spec, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxPodSpecFileSize+1))
	if err != nil {
		return spec, err
	}
	if len(text) > maxPodSpecFileSize {
		return spec, fmt.Errorf("%s is over the limit of %d bytes", path, maxPodSpecFileSize)
	}
	documents, err := manifest.Documents(text)
	if len(documents) > 1 {
		return spec, fmt.Errorf("%s must hold one pod spec, and has %d documents", path, len(documents))
	}
	if len(documents) == 1 {
		err = manifest.Decode(documents[0], &spec)
	}
	if err != nil {
		return spec, fmt.Errorf("%s must hold a pod spec: %w", path, err)
	}
	if len(spec.Containers) == 0 && !isEmpty(spec) {
		return spec, fmt.Errorf("%s must hold a pod spec with at least one container", path)
	}
	return spec, nil
}

// defaultPodSpec completes the operator's spec, or File Browser's if that is empty.
func defaultPodSpec(operators corev1.PodSpec, claim, baseURL string) corev1.PodSpec {
	spec := *operators.DeepCopy()
	if isEmpty(spec) {
		spec.Containers = []corev1.Container{fileBrowser(baseURL)}
	}
	at := slices.IndexFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == viewerVolume })
	if at < 0 {
		at, spec.Volumes = len(spec.Volumes), append(spec.Volumes, corev1.Volume{Name: viewerVolume})
	}
	// One file serves every claim, so a volume of that name in it can only say how to mount them.
	given := spec.Volumes[at].PersistentVolumeClaim
	spec.Volumes[at].VolumeSource = corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim, ReadOnly: given != nil && given.ReadOnly},
	}
	return spec
}

// isDefaultPod recognizes the pod spec that the webhook fills in, including an earlier version's or
// Kubeflow's. A spec with any security setting does not count: only its author may change that.
func isDefaultPod(spec corev1.PodSpec) bool {
	if len(spec.Containers) != 1 || len(spec.InitContainers) > 0 || spec.SecurityContext != nil {
		return false
	}
	only := spec.Containers[0]
	return only.Name == fileBrowserName && strings.HasPrefix(only.Image, "filebrowser/filebrowser:") && only.SecurityContext == nil
}

func fileBrowser(baseURL string) corev1.Container {
	// The kubelet would replace $(NAME) with a variable.
	baseURL = strings.ReplaceAll(baseURL, "$", "$$")
	return corev1.Container{
		Name:  fileBrowserName,
		Image: fileBrowserImage,
		Ports: []corev1.ContainerPort{{ContainerPort: fileBrowserPort, Protocol: corev1.ProtocolTCP}},
		// Without a login every visitor is the admin, who could run commands. This version has no variable for it.
		Args: []string{"--disable-exec"},
		// File Browser takes options from a file in its working directory, so that is not the claim.
		WorkingDir: "/tmp",
		Env: []corev1.EnvVar{
			{Name: "FB_ADDRESS", Value: "0.0.0.0"},
			{Name: "FB_PORT", Value: fmt.Sprint(fileBrowserPort)},
			{Name: "FB_DATABASE", Value: "/tmp/filebrowser.db"},
			{Name: "FB_NOAUTH", Value: "true"},
			{Name: "FB_BASEURL", Value: baseURL},
			{Name: "FB_BASE_URL", Value: baseURL}, // its name from 2.48
			{Name: "FB_ROOT", Value: "/data"},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: viewerVolume, MountPath: "/data"}},
	}
}
