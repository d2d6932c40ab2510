package tensorboard

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
)

var childrenOfTensorboards = children.Kind{Of: func(board client.ObjectKey) children.Description {
	return children.Description{
		Name: board.Name, RouteName: board.Name, Path: urlpath.Tensorboard(board.Namespace, board.Name),
		Selector: map[string]string{appLabel: board.Name}, NameKey: appLabel, OwnKey: NameLabel,
		IsPort: expose.IsHTTPPort(board.Name, servicePort),
		IsPod: func(pod *corev1.PodTemplateSpec) bool {
			return pod.Labels[NameLabel] == board.Name || isKubeflowsPod(&pod.Spec)
		},
	}
}}

// isKubeflowsPod checks each field that Kubeflow's controller always sets the same way, down to an affinity
// that is present even if empty. The image is a setting, which may have changed since.
func isKubeflowsPod(pod *corev1.PodSpec) bool {
	server := pod.Containers[0]
	return pod.Affinity != nil && server.Name == containerName && server.WorkingDir == "/" && slices.Equal(server.Command, []string{program}) &&
		len(server.Args) == 2 && strings.HasPrefix(server.Args[0], logDirFlag) && server.Args[1] == bindAllFlag &&
		slices.Equal(server.Ports, []corev1.ContainerPort{{ContainerPort: containerPort, Protocol: corev1.ProtocolTCP}})
}

// servesOtherLogs reports whether a pod shows other logs than wanted, as Kubeflow's controller never
// applies a changed logspath. If the pod's logspath cannot be found, the answer is false, which restarts
// nothing.
func servesOtherLogs(live *corev1.PodSpec, wanted logs) bool {
	served, found := servedLogsPath(live)
	isWanted := func(logsPath string) bool {
		parsed, err := parseLogsPath(logsPath)
		return err == nil && slices.Equal(parsed.identity(), wanted.identity())
	}
	// We double a "$" in an argument, and Kubeflow's controller does not.
	return found && !isWanted(served) && !isWanted(strings.ReplaceAll(served, "$$", "$"))
}

// servedLogsPath returns the logspath that the pod was made for.
func servedLogsPath(live *corev1.PodSpec) (logsPath string, found bool) {
	server := first(live.Containers, func(c corev1.Container) bool { return c.Name == containerName })
	dir, found := strings.CutPrefix(first(server.Args, func(arg string) bool { return strings.HasPrefix(arg, logDirFlag) }), logDirFlag)
	claim := first(live.Volumes, func(v corev1.Volume) bool { return v.Name == claimVolume }).PersistentVolumeClaim
	if dir != claimMount || claim == nil {
		return dir, found
	}
	mount := first(server.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == claimVolume })
	return claimScheme + claim.ClaimName + "/" + mount.SubPath, true
}

// first returns the zero value if nothing matches.
func first[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}
