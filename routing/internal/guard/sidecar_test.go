package guard

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestWhichAnnotationsTakeTheServerFromItsSidecar(t *testing.T) {
	for _, test := range []struct {
		key, value string
		want       Action
	}{
		{"example.com/note", "anything", Publish},
		{"sidecar.istio.io/proxyCPULimit", "1", Publish},
		{"traffic.sidecar.istio.io/excludeOutboundPorts", "8888", Publish},
		{excludedPortsKey, "7078, 7079", Publish},
		{excludedPortsKey, "7078, 8888\r\n", Withdraw},
		{excludedPortsKey, "8000:9000", Withdraw},
		{excludedPortsKey, "021270", Withdraw},
		{includedPortsKey, " * ", Publish},
		{includedPortsKey, "8888,4040", Publish},
		{includedPortsKey, "4040", Withdraw},
		{includedPortsKey, "", Withdraw},
		{"status.sidecar.istio.io/port", "8888", Withdraw},
		{"sidecar.istio.io/interceptionMode", "TPROXY", Publish},
		{"sidecar.istio.io/interceptionMode", "NONE", Withdraw},
		{"traffic.sidecar.istio.io/excludeInterfaces", "net1", Publish},
		{"traffic.sidecar.istio.io/excludeInterfaces", "eth+", Withdraw},
		{"traffic.sidecar.istio.io/kubevirtInterfaces", "net1,eth0", Withdraw},
		{injectKey, "False", Withdraw},
		{"inject.istio.io/templates", "sidecar", Publish},
		{"inject.istio.io/templates", "sidecar,spire", Hold},
		{"inject.istio.io/templates", "grpc-agent", Withdraw},
		{proxyConfigKey, "holdApplicationUntilProxyStarts: true", Publish},
		{proxyConfigKey, `{"proxyMetadata": {"ISTIO_META_DNS_CAPTURE": "true"}}`, Publish},
		{proxyConfigKey, `{"proxyMetadata": {"DISABLE_ENVOY": "true"}}`, Withdraw},
		{proxyConfigKey, "interceptionMode: NONE", Withdraw},
		{proxyConfigKey, "discoveryAddress: mine:15010", Hold},
		{proxyConfigKey, "[", Hold},
		{"sidecar.istio.io/proxyImage", "example.test/other", Hold},
		{"sidecar.istio.io/addedNextYear", "true", Hold},
	} {
		pod := Pod("team", "lab", sidecarName)
		pod.Annotations[test.key] = test.value
		got, why := judgeSidecar(pod, Service("team", "lab"))
		if got != test.want || (why == nil) != (got == Publish) || why != nil && !strings.Contains(why.message, test.key) {
			t.Errorf("%s=%q gives %v (%v), not %v", test.key, test.value, got, why, test.want)
		}
	}
}

func TestAServerOnOneOfIstiosPortsIsNotChecked(t *testing.T) {
	service := Service("team", "lab")
	service.Spec.Ports[0].TargetPort = intstr.FromInt32(15020)
	if got, why := judgeSidecar(Pod("team", "lab", sidecarName), service); got != Withdraw {
		t.Errorf("got %v (%v)", got, why)
	}
}

func TestAStoppedServerIsJudgedByItsNextPod(t *testing.T) {
	const injecting, enrolled = "istio-injection=enabled", "istio.io/dataplane-mode=ambient"
	for _, test := range []struct {
		name, namespace string
		change          func(*corev1.Pod)
		want            Action
	}{
		{"a plain pod", injecting, func(*corev1.Pod) {}, Publish},
		{"no sidecar", injecting, func(p *corev1.Pod) { p.Labels[injectKey] = "false" }, Withdraw},
		{"a label over an annotation", injecting, func(p *corev1.Pod) { p.Labels[injectKey], p.Annotations[injectKey] = "true", "false" }, Publish},
		{"the host's network", injecting, func(p *corev1.Pod) { p.Spec.HostNetwork = true }, Withdraw},
		{"an excluded port", injecting, func(p *corev1.Pod) { p.Annotations[excludedPortsKey] = "8888" }, Withdraw},
		{"its own istio-proxy", injecting, func(p *corev1.Pod) { p.Spec.Containers[0].Name = sidecarName }, Hold},
		{"no mesh", "", func(*corev1.Pod) {}, Withdraw},
		{"a sidecar on request", "", func(p *corev1.Pod) { p.Labels[injectKey] = "true" }, Publish},
		{"a request that the namespace overrules", "istio-injection=disabled", func(p *corev1.Pod) { p.Labels[injectKey] = "true" }, Withdraw},
		{"ztunnel alone", enrolled, func(*corev1.Pod) {}, Publish},
		{"someone else's waypoint", enrolled + ",istio.io/use-waypoint=theirs", func(*corev1.Pod) {}, Hold},
	} {
		namespace, err := labels.ConvertSelectorToLabelsMap(test.namespace)
		pod := Pod("team", "lab")
		test.change(pod)
		next := afterInjection(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, namespace)
		if got, why := judgePods(namespace, Service("team", "lab"), []corev1.Pod{next}, false); err != nil || got != test.want {
			t.Errorf("%s: got %v (%v, %v), want %v", test.name, got, why, err, test.want)
		}
	}
}
