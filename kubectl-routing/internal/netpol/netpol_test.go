package netpol_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/netpol"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestDecide(t *testing.T) {
	const (
		in      = "policyTypes: [Ingress], "
		fromOur = "namespaceSelector: {matchLabels: {role: edge}}"
	)
	gateway := parse[*corev1.Pod](t, "{metadata: {namespace: edge, labels: {app: gateway}}, status: {podIP: 10.0.0.1}}")
	server := parse[*corev1.Pod](t, "{metadata: {namespace: team, labels: {app: lab}}, spec: {containers: [{ports: [{name: web, containerPort: 8888}]}]}}")
	for _, test := range []struct {
		ofGateway, ofServer []string
		// ifUnknown is the answer for a caller that is not known.
		want, ifUnknown netpol.Answer
	}{
		{nil, nil, netpol.Yes, netpol.Yes},
		{nil, []string{in}, netpol.No, netpol.No},
		{nil, []string{in + "podSelector: {matchLabels: {app: other}}"}, netpol.Yes, netpol.Yes},
		{nil, []string{"policyTypes: [Egress]"}, netpol.Yes, netpol.Yes},
		{nil, []string{in, in + "ingress: [{}]"}, netpol.Yes, netpol.Yes},
		{nil, []string{in + "ingress: [{from: [{podSelector: {}}]}]"}, netpol.No, netpol.Maybe},
		{nil, []string{in + "ingress: [{from: [{" + fromOur + "}]}]"}, netpol.Yes, netpol.Maybe},
		{nil, []string{in + "ingress: [{from: [{" + fromOur + ", podSelector: {matchLabels: {app: other}}}]}]"}, netpol.No, netpol.Maybe},
		{nil, []string{in + "ingress: [{ports: [{port: 80}, {port: 8888, protocol: UDP}]}]"}, netpol.No, netpol.No},
		{nil, []string{in + "ingress: [{ports: [{port: 8000, endPort: 9000}]}]"}, netpol.Yes, netpol.Yes},
		{nil, []string{in + "ingress: [{ports: [{port: web}]}]"}, netpol.Yes, netpol.Yes},
		{nil, []string{in + "ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]"}, netpol.Maybe, netpol.Maybe},
		{nil, []string{in + "ingress: [{from: [{ipBlock: {cidr: 192.168.0.0/16}}]}]"}, netpol.No, netpol.Maybe},
		{[]string{"policyTypes: [Egress], egress: [{ports: [{port: 53}]}]"}, nil, netpol.No, netpol.Yes},
		{[]string{"policyTypes: [Egress], egress: [{to: [{namespaceSelector: {}}], ports: [{port: web}]}]"}, nil, netpol.Yes, netpol.Yes},
	} {
		endAt := func(pod *corev1.Pod, specs []string) netpol.End {
			end := netpol.End{Pod: pod, NamespaceLabels: map[string]string{"role": pod.Namespace}}
			for _, spec := range specs {
				end.Policies = append(end.Policies, parse[networkingv1.NetworkPolicy](t, "{metadata: {namespace: "+pod.Namespace+"}, spec: {"+spec+"}}"))
			}
			return end
		}
		got, by := netpol.Decide(endAt(gateway, test.ofGateway), endAt(server, test.ofServer), 8888)
		ifUnknown, _ := netpol.Decide(netpol.End{}, endAt(server, test.ofServer), 8888)
		if got != test.want || ifUnknown != test.ifUnknown || got != netpol.Yes && len(by) == 0 {
			t.Errorf("%+v: got %v by %q, and %v for an unknown caller", test, got, by, ifUnknown)
		}
	}
}
