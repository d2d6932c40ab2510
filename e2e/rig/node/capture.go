package node

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// markInjected stands in for Istio's injector where none runs: a test gives a pod the container
// istio-proxy to say that it has a sidecar.
func markInjected(pod *corev1.Pod) {
	for _, container := range pod.Spec.Containers {
		if container.Name == "istio-proxy" {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "sidecar.istio.io/status", `{"containers":["istio-proxy"]}`)
		}
	}
}

// Capture does the part of Istio's CNI agent, which annotates a pod that it has handed to ztunnel.
// Like the agent, the caller writes the annotation through the pod's status.
func Capture(ctx context.Context, namespaces client.Reader, pod *corev1.Pod) error {
	const modeLabel = "istio.io/dataplane-mode"
	mode, chosen := pod.Labels[modeLabel]
	if !chosen {
		namespace := &corev1.Namespace{}
		if err := namespaces.Get(ctx, client.ObjectKey{Name: pod.Namespace}, namespace); err != nil {
			return err
		}
		mode = namespace.Labels[modeLabel]
	}
	if mode == "ambient" && !pod.Spec.HostNetwork && !metav1.HasAnnotation(pod.ObjectMeta, "sidecar.istio.io/status") {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "ambient.istio.io/redirection", "enabled")
	}
	return nil
}
