package ambient

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

const (
	dataplaneModeLabel = "istio.io/dataplane-mode"
	injectKey          = "sidecar.istio.io/inject"
)

// dataplane is what checks the requests to a Service's pods.
type dataplane int

const (
	noMesh dataplane = iota
	sidecars
	ztunnel
)

// dataplaneOf returns a problem with noMesh. With no pods, the namespace says what the next will get.
//
// A namespace that has not moved to ambient mode is left as it was. But one that has moved back
// still has the pods that it protected, and those have no sidecar until they restart.
func dataplaneOf(namespace map[string]string, pods []corev1.Pod, wasProtected bool) (dataplane, *problem) {
	enrolled := isEnrolled(namespace)
	injection, labelled := namespace["istio-injection"]
	injects := injection == "enabled" || !labelled && namespace["istio.io/rev"] != ""

	var anySidecar bool
	for i := range pods {
		pod := &pods[i]
		var cause string
		switch {
		case hasSidecar(pod):
			anySidecar = true
		case enrolled:
			cause = escapesZtunnel(pod)
		case !injects || wasProtected:
			cause = "its namespace is not labelled " + dataplaneModeLabel + "=ambient"
		case pod.Labels[injectKey] == "false" || pod.Annotations[injectKey] == "false":
			cause = "it sets " + injectKey + " to false"
		}
		if cause != "" {
			return noMesh, problemf("OutsideMesh", "Nothing would check requests to pod %s: it has no sidecar, and %s", pod.Name, cause)
		}
	}
	switch {
	case anySidecar || injects && !enrolled:
		return sidecars, nil
	case enrolled:
		return ztunnel, nil
	}
	return noMesh, problemf("OutsideMesh", "Nothing would check requests: the namespace is labelled neither %s=ambient nor istio-injection=enabled", dataplaneModeLabel)
}

func isEnrolled(namespace map[string]string) bool { return namespace[dataplaneModeLabel] == "ambient" }

func hasSidecar(pod *corev1.Pod) bool {
	return slices.ContainsFunc(containersOf(pod), func(container corev1.Container) bool { return container.Name == "istio-proxy" })
}

// escapesZtunnel says why a pod in an ambient namespace is not captured, or returns "".
func escapesZtunnel(pod *corev1.Pod) string {
	mode, hasMode := pod.Labels[dataplaneModeLabel]
	_, claimsSidecar := pod.Annotations["sidecar.istio.io/status"]
	bypasses, _ := strconv.ParseBool(pod.Annotations["ambient.istio.io/bypass-inbound-capture"])
	switch {
	case hasMode && mode != "ambient":
		return "it is labelled " + dataplaneModeLabel + "=" + mode
	case pod.Spec.HostNetwork:
		return "it uses the host's network"
	case claimsSidecar:
		return "its annotation sidecar.istio.io/status keeps it out of ambient mode"
	case bypasses:
		return "it is annotated ambient.istio.io/bypass-inbound-capture"
	case pod.Annotations["ambient.istio.io/redirection"] == "disabled":
		return "it is annotated ambient.istio.io/redirection=disabled"
	}
	return ""
}

// containersOf includes init containers, since a native sidecar is one.
func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

func hasEnded(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
