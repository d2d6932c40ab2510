package tensorboard

import (
	"fmt"
	"path"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

const (
	waitContainer = "wait-for-folder"
	waitMount     = "/claim"
	// The container also runs for a moment if the folder exists.
	waitPatience = 10 * time.Second

	// waitScript takes a folder and the names below it. It does not wait below a folder that its user
	// may not enter, since the kubelet can still mount what is there.
	waitScript = `trap 'exit 1' TERM
folder=$1
shift
for name; do
  until [ -e "$folder/$name" ] || [ ! -x "$folder" ]; do sleep 2 & wait; done
  folder=$folder/$name
done`
)

// waitForFolder returns an init container that holds back the server until its folder exists. The kubelet
// would create a missing subPath as root, and a training job might then be unable to write there. Only
// this container sees the rest of the claim.
func waitForFolder(server corev1.Container, source logs) []corev1.Container {
	folder := path.Clean(source.subPath)
	if folder == "." {
		return nil
	}
	return []corev1.Container{{
		Name:            waitContainer,
		Image:           server.Image,
		ImagePullPolicy: server.ImagePullPolicy,
		Command:         []string{"/bin/sh", "-c", waitScript, waitContainer, waitMount},
		Args:            strings.Split(asText(folder), "/"),
		Resources:       server.Resources,
		VolumeMounts:    []corev1.VolumeMount{{Name: claimVolume, ReadOnly: true, MountPath: waitMount}},
	}}
}

func reportMissingFolder(logsPath string, pods []*corev1.Pod, report *reconciler.Report) {
	for _, pod := range pods {
		waiting := first(pod.Status.InitContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == waitContainer }).State.Running
		if waiting == nil {
			continue
		}
		if left := waitPatience - time.Since(waiting.StartedAt.Time); left > 0 {
			report.RecheckIn(left)
			continue
		}
		report.Warn("FolderNotFound", fmt.Sprintf("The folder %.200s does not exist. TensorBoard starts once it does", strings.TrimSpace(logsPath)))
	}
}
