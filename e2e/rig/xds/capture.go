//go:build istio

package xds

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// intercepts tells whether a connection to the port is sent to the pod's sidecar. It goes by the
// arguments with which the injector has istio-iptables set up, or check, the pod's rules.
func intercepts(pod *corev1.Pod, port int) bool {
	i := slices.IndexFunc(pod.Spec.InitContainers, func(container corev1.Container) bool {
		return slices.Contains(container.Args, "istio-iptables")
	})
	if i < 0 {
		return false
	}
	args := pod.Spec.InitContainers[i].Args
	lists := func(flag, item string) bool {
		at := slices.Index(args, flag)
		return at >= 0 && slices.Contains(strings.Fields(strings.ReplaceAll(args[at+1], ",", " ")), item)
	}
	number := strconv.Itoa(port)
	if lists("-c", "eth0") || lists("-k", "eth0") {
		return false
	}
	// The excluded ports count only where all are included.
	if lists("-b", "*") {
		return !lists("-d", number)
	}
	return lists("-b", number)
}
