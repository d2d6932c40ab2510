package ambient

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
	native := with(func(p *corev1.Pod) { p.Spec.InitContainers = []corev1.Container{{Name: "istio-proxy"}} })
	optedOut := with(func(p *corev1.Pod) { p.Labels[dataplaneModeLabel] = "none" })
	type pods = []corev1.Pod

	for _, c := range []struct {
		name, namespace string
		pods            pods
		wasProtected    bool
		want            dataplane
	}{
		{"no pod yet", enrolled, nil, false, ztunnel},
		{"an ambient pod", enrolled + "," + injecting, pods{plain}, false, ztunnel},
		{"a sidecar", enrolled, pods{sidecar}, true, sidecars},
		{"a native sidecar", enrolled, pods{native}, false, sidecars},
		{"a rollout", enrolled, pods{plain, sidecar}, false, sidecars},
		{"a pod that opts out, beside a sidecar", enrolled, pods{sidecar, optedOut}, false, noMesh},
		{"the host's network", enrolled, pods{with(func(p *corev1.Pod) { p.Spec.HostNetwork = true })}, false, noMesh},
		{"only a sidecar's annotation", enrolled, pods{annotated("sidecar.istio.io/status", "{}")}, false, noMesh},
		{"no inbound capture", enrolled, pods{annotated("ambient.istio.io/bypass-inbound-capture", "True")}, false, noMesh},
		{"no redirection", enrolled, pods{annotated("ambient.istio.io/redirection", "disabled")}, false, noMesh},
		{"a namespace that has not moved", injecting, pods{plain}, false, sidecars},
		{"a namespace with a revision", "istio.io/rev=canary", nil, false, sidecars},
		{"a revision that is overruled", "istio.io/rev=canary,istio-injection=disabled", nil, false, noMesh},
		{"a pod that refuses its sidecar", injecting, pods{annotated(injectKey, "false")}, false, noMesh},
		{"an ambient pod after moving back", injecting, pods{plain}, true, noMesh},
		{"no pod after moving back", injecting, nil, true, sidecars},
		{"no mesh at all", "", pods{plain}, false, noMesh},
		{"a sidecar in an unlabelled namespace", "", pods{sidecar}, false, sidecars},
	} {
		namespace, err := labels.ConvertSelectorToLabelsMap(c.namespace)
		if got, why := dataplaneOf(namespace, c.pods, c.wasProtected); err != nil || got != c.want || (why != nil) != (got == noMesh) {
			t.Errorf("%s: got %v (%v, %v), want %v", c.name, got, why, err, c.want)
		}
	}
}
