package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestWhatChecksRequestsToThePods(t *testing.T) {
	const enrolled, injecting = "istio.io/dataplane-mode=ambient", "istio-injection=enabled"
	with := func(change func(*corev1.Pod)) corev1.Pod {
		pod := Pod("team", "lab")
		change(pod)
		return *pod
	}
	annotated := func(key, value string) corev1.Pod { return with(func(p *corev1.Pod) { p.Annotations[key] = value }) }
	plain, sidecar := *Pod("team", "lab"), *Pod("team", "lab", "istio-proxy")
	native := annotated(sidecarStatusKey, `{"initContainers": ["istio-validation", "istio-proxy"], "containers": null}`)
	native.Spec.InitContainers = []corev1.Container{{Name: "istio-proxy"}}
	namesake := *Pod("team", "lab", "istio-proxy")
	namesake.Annotations = nil
	started := func(pod corev1.Pod) corev1.Pod { pod.Status.PodIP = "10.0.0.1"; return pod }
	optedOut := with(func(p *corev1.Pod) { p.Labels[dataplaneModeLabel] = "none" })
	type pods = []corev1.Pod

	for _, c := range []struct {
		name, namespace string
		pods            pods
		want            dataplane
	}{
		{"no pod yet", enrolled, nil, ztunnel},
		{"an ambient pod", enrolled + "," + injecting, pods{plain}, ztunnel},
		{"a sidecar", enrolled, pods{sidecar}, sidecars},
		{"a native sidecar", enrolled, pods{native}, sidecars},
		{"a rollout", enrolled, pods{plain, sidecar}, sidecars},
		{"a pod that opts out, beside a sidecar", enrolled, pods{sidecar, optedOut}, noMesh},
		{"the host's network", enrolled, pods{with(func(p *corev1.Pod) { p.Spec.HostNetwork = true })}, noMesh},
		{"only a sidecar's annotation", enrolled, pods{annotated("sidecar.istio.io/status", "{}")}, noMesh},
		{"no inbound capture", enrolled, pods{annotated("ambient.istio.io/bypass-inbound-capture", "True")}, noMesh},
		{"no redirection", enrolled, pods{annotated("ambient.istio.io/redirection", "disabled")}, noMesh},
		{"a started pod that was captured", enrolled, pods{started(annotated(redirectionKey, "enabled"))}, ztunnel},
		{"a started pod that was not", enrolled, pods{started(plain)}, noMesh},
		{"a running pod that was not", enrolled, pods{with(func(p *corev1.Pod) { p.Status.Phase = corev1.PodRunning })}, noMesh},
		{"a pod that ztunnel has not taken", enrolled, pods{started(annotated(redirectionKey, "pending"))}, noMesh},
		{"a container that only has the sidecar's name", injecting, pods{namesake}, noMesh},
		{"the same in ambient mode", enrolled, pods{namesake}, ztunnel},
		{"a sidecar's annotation without its container", injecting, pods{annotated(sidecarStatusKey, `{"containers": ["istio-proxy"]}`)}, noMesh},
		{"a namespace with a revision", "istio.io/rev=canary", nil, sidecars},
		{"a revision that is overruled", "istio.io/rev=canary,istio-injection=disabled", nil, noMesh},
		{"a pod that refuses its sidecar", injecting, pods{annotated(injectKey, "false")}, noMesh},
		{"a pod that injection has missed, or that is left from ambient mode", injecting, pods{plain}, noMesh},
		{"no pod after moving back", injecting, nil, sidecars},
		{"no mesh at all", "", pods{plain}, noMesh},
		{"a sidecar in an unlabelled namespace", "", pods{sidecar}, sidecars},
	} {
		namespace, err := labels.ConvertSelectorToLabelsMap(c.namespace)
		if got, why := dataplaneOf(namespace, c.pods); err != nil || got != c.want || (why != nil) != (got == noMesh) {
			t.Errorf("%s: got %v (%v, %v), want %v", c.name, got, why, err, c.want)
		}
	}
}
