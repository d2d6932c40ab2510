package guard

import (
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

const (
	dataplaneModeLabel = "istio.io/dataplane-mode"
	injectKey          = "sidecar.istio.io/inject"
	sidecarStatusKey   = "sidecar.istio.io/status"
	redirectionKey     = "ambient.istio.io/redirection"
	revisionLabel      = "istio.io/rev"
	sidecarName        = "istio-proxy"

	neitherMode  = "neither " + dataplaneModeLabel + "=ambient nor istio-injection=enabled"
	removeOptOut = "Remove that, and restart the server. To keep other traffic, such as Spark's, out of the sidecar, " +
		"list only its ports in the annotations " + excludedPortsKey + " and excludeOutboundPorts"
)

// dataplane is what checks the requests to a Service's pods.
type dataplane int

const (
	noMesh dataplane = iota
	sidecars
	ztunnel
)

// dataplaneOf returns a problem if the result is noMesh. It checks what Istio has added to each pod, and
// trusts the namespace's labels only for pods that have not started.
func dataplaneOf(namespace map[string]string, pods []corev1.Pod) (dataplane, *problem) {
	enrolled := isEnrolled(namespace)
	var anySidecar bool
	for i := range pods {
		pod := &pods[i]
		var cause string
		switch {
		case hasSidecar(pod):
			anySidecar = true
		case enrolled:
			cause = escapesZtunnel(pod)
		case refusesSidecar(pod):
			cause = "it sets " + injectKey + " to false. " + removeOptOut
		case pod.Spec.HostNetwork:
			cause = "it uses the host's network"
		case injects(namespace):
			cause = "Istio gave it none, though its namespace asks for one. Restart the server"
		default:
			cause = "its namespace is labelled " + neitherMode
		}
		if cause != "" {
			return noMesh, problemf(reason.OutsideMesh, "Nothing would check requests to %s: it has no sidecar, and %s", nameOf(pod), cause)
		}
	}
	switch {
	case anySidecar || injects(namespace) && !enrolled:
		return sidecars, nil
	case enrolled:
		return ztunnel, nil
	}
	return noMesh, problemf(reason.OutsideMesh, "Nothing would check requests: the namespace is labelled %s", neitherMode)
}

// nameOf also takes a pod that stands for a template, and has no name.
func nameOf(pod *corev1.Pod) string {
	if pod.Name == "" {
		return "the next pod"
	}
	return "pod " + pod.Name
}

func injects(namespace map[string]string) bool {
	injection, labelled := namespace["istio-injection"]
	return injection == "enabled" || !labelled && namespace[revisionLabel] != ""
}

// refusesSidecar reads the key as Istio's CNI plugin does, which takes more spellings of false than the injector.
func refusesSidecar(pod *corev1.Pod) bool {
	value, labelled := pod.Labels[injectKey]
	if !labelled {
		value = pod.Annotations[injectKey]
	}
	inject, err := strconv.ParseBool(value)
	return err == nil && !inject
}

func isEnrolled(namespace map[string]string) bool { return namespace[dataplaneModeLabel] == "ambient" }

// hasSidecar needs the annotation that injection writes, since anyone can give a container that name.
func hasSidecar(pod *corev1.Pod) bool {
	var injected struct{ InitContainers, Containers []string }
	return json.Unmarshal([]byte(pod.Annotations[sidecarStatusKey]), &injected) == nil &&
		slices.Contains(slices.Concat(injected.InitContainers, injected.Containers), sidecarName) &&
		slices.ContainsFunc(containersOf(pod), func(container corev1.Container) bool { return container.Name == sidecarName })
}

// escapesZtunnel says why a pod in an ambient namespace is not captured, or returns "".
func escapesZtunnel(pod *corev1.Pod) string {
	mode, hasMode := pod.Labels[dataplaneModeLabel]
	_, claimsSidecar := pod.Annotations[sidecarStatusKey]
	bypasses, _ := strconv.ParseBool(pod.Annotations["ambient.istio.io/bypass-inbound-capture"])
	// Istio's CNI agent annotates a pod while its network is set up, so before the kubelet reports either.
	started := pod.Status.PodIP != "" || pod.Status.Phase == corev1.PodRunning
	switch {
	case hasMode && mode != "ambient":
		return "it is labelled " + dataplaneModeLabel + "=" + mode
	case pod.Spec.HostNetwork:
		return "it uses the host's network"
	case claimsSidecar:
		return "its annotation " + sidecarStatusKey + " keeps it out of ambient mode"
	case bypasses:
		return "it is annotated ambient.istio.io/bypass-inbound-capture"
	case pod.Annotations[redirectionKey] == "disabled":
		return "it is annotated " + redirectionKey + "=disabled"
	case started && pod.Annotations[redirectionKey] != "enabled":
		return "Istio has not captured it: it lacks the annotation " + redirectionKey + "=enabled. Do ztunnel and Istio's CNI agent run on its node?"
	}
	return ""
}

// portsBehind returns the TCP ports that the Service leads to, in order. It leaves out a named port until
// a pod gives it a number.
func portsBehind(service *corev1.Service, pods ...corev1.Pod) []int32 {
	numbers := sets.New[int32]()
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolTCP {
			continue
		}
		if port.TargetPort.StrVal == "" {
			numbers.Insert(port.TargetPort.IntVal)
			continue
		}
		for i := range pods {
			for _, container := range containersOf(&pods[i]) {
				for _, declared := range container.Ports {
					if declared.Name == port.TargetPort.StrVal {
						numbers.Insert(declared.ContainerPort)
					}
				}
			}
		}
	}
	return sets.List(numbers)
}

// containersOf includes init containers, since a native sidecar is one.
func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

func hasEnded(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
