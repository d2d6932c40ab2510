package mesh_test

import (
	"fmt"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

var lab = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab"}}

func TestTransport(t *testing.T) {
	const (
		disable = "host: lab.team.svc.cluster.local, trafficPolicy: {tls: {mode: DISABLE}}"
		mutual  = "host: '*.local', trafficPolicy: {tls: {mode: ISTIO_MUTUAL}}"
		strict  = "mtls: {mode: STRICT}"
	)
	for _, test := range []struct {
		// Each object is "NAMESPACE SPEC".
		rules, peers []string
		receiver     mesh.Receiver
		want         string
	}{
		{nil, nil, mesh.Sidecar, "mutual"},
		{nil, nil, mesh.Application, "plain"},
		{nil, []string{"root " + strict}, mesh.Application, "plain"},
		{[]string{"team " + disable}, nil, mesh.Sidecar, "plain"},
		{[]string{"other " + disable}, nil, mesh.Sidecar, "mutual"},
		{[]string{"team exportTo: [.], " + disable}, nil, mesh.Sidecar, "mutual"},
		{[]string{"edge workloadSelector: {matchLabels: {app: other}}, " + disable}, nil, mesh.Sidecar, "mutual"},
		{[]string{"team " + disable}, []string{"root " + strict}, mesh.Sidecar, "mismatch"},
		{[]string{"team " + disable}, []string{"root " + strict, "team mtls: {mode: PERMISSIVE}"}, mesh.Sidecar, "plain"},
		{[]string{"team " + disable}, []string{"team " + strict, "team selector: {matchLabels: {app: lab}}"}, mesh.Sidecar, "mismatch"},
		{nil, []string{"team selector: {matchLabels: {app: lab}}, " + strict + ", portLevelMtls: {8888: {mode: DISABLE}}"}, mesh.Sidecar, "plain"},
		{[]string{"root " + mutual}, nil, mesh.Application, "mismatch"},
		{[]string{"root " + mutual}, []string{"team mtls: {mode: DISABLE}"}, mesh.Sidecar, "mismatch"},
		{[]string{"root " + mutual, "team " + disable}, nil, mesh.Sidecar, "unknown"},
		{[]string{"team host: lab, trafficPolicy: {tls: {mode: SIMPLE}}"}, nil, mesh.Sidecar, "unknown"},
		{[]string{"team host: lab, trafficPolicy: {tunnel: {targetHost: a}}"}, nil, mesh.Sidecar, "unknown"},
		{[]string{"team host: lab, trafficPolicy: {loadBalancer: {simple: RANDOM}}"}, nil, mesh.Tunnel, "mutual"},
		{[]string{"team " + disable}, nil, mesh.Tunnel, "unknown"},
	} {
		c := mesh.Connection{
			Config: mesh.Config{RootNamespace: "root"}, Service: lab, Port: 8888, Receiver: test.receiver, From: parse[*corev1.Pod](t, "metadata: {namespace: edge}"),
			To: parse[*corev1.Pod](t, "metadata: {namespace: team, labels: {app: lab, security.istio.io/tlsMode: istio}}"),
		}
		manifest := func(text string) string {
			namespace, spec, _ := strings.Cut(text, " ")
			return "{metadata: {namespace: " + namespace + "}, spec: {" + spec + "}}"
		}
		for _, text := range test.rules {
			c.Rules = append(c.Rules, parse[*istiov1.DestinationRule](t, manifest(text)))
		}
		for _, text := range test.peers {
			c.Peers = append(c.Peers, parse[*securityv1.PeerAuthentication](t, manifest(text)))
		}
		got, transport := "mutual", c.Transport()
		switch {
		case len(transport.Unevaluated) > 0:
			got = "unknown"
		case transport.Mismatch != "":
			got = "mismatch"
		case transport.PlainBecause != "":
			got = "plain"
		}
		if got != test.want {
			t.Errorf("%+v: got %+v", test, transport)
		}
	}
}

func TestWhichHostsNameAService(t *testing.T) {
	for host, want := range map[string]bool{
		"lab": true, "lab.team.svc.cluster.local": true, "lab.team.svc.corp.example": true, "lab.team.svc": true,
		"*": true, "*.local": true, "*.svc.cluster.local": true, "*.team.svc.cluster.local": true,
		"other": false, "lab.other.svc.cluster.local": false, "*.other.svc.cluster.local": false, "*.example": false, "lab.example": false,
	} {
		if got := mesh.NamesService(host, "team", lab); got != want {
			t.Errorf("%s: got %t", host, got)
		}
	}
}

func TestConfigNamesWhatItDoesNotEvaluate(t *testing.T) {
	config, err := mesh.ParseConfig(`{trustDomain: corp, accessLogFile: /dev/stdout, discoverySelectors: [{}], fieldOfTheFuture: 1,
  extensionProviders: [{name: traces, zipkin: {}}, {name: login, envoyExtAuthzHttp: {service: a, port: "80"}}]}`)
	if err != nil || config.TrustDomain != "corp" || fmt.Sprint(config.Unevaluated) != "[discoverySelectors fieldOfTheFuture]" {
		t.Fatalf("got %+v, %v", config, err)
	}
	if config.Authorizer("login").Port != 80 || config.Authorizer("traces") != nil || config.Authorizer("logn") != nil {
		t.Errorf("the providers are %+v", config.ExtensionProviders)
	}
}

func TestAKindOfIstiosMattersUnlessItIsKnown(t *testing.T) {
	for name, want := range map[string]mesh.Effect{
		"envoyfilters.networking.istio.io": mesh.OnProxies, "futures.extensions.istio.io": mesh.OnProxies, "telemetries.telemetry.istio.io": mesh.None,
		"securitypolicies.gateway.envoyproxy.io": mesh.OnTargets, "ciliumclusterwidenetworkpolicies.cilium.io": mesh.OnNetwork,
		"ingressroutes.traefik.io": mesh.OnHosts, "clusterpolicies.kyverno.io": mesh.None, "notebooks.kubeflow.org": mesh.None,
	} {
		if got := mesh.EffectOf(&metav1.ObjectMeta{Name: name}); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAnAdministratorCanVouchForAKind(t *testing.T) {
	for value, want := range map[string]mesh.Effect{"true": mesh.None, "True": mesh.None, "false": mesh.OnNetwork} {
		crd := &metav1.ObjectMeta{Name: "ciliumnetworkpolicies.cilium.io", Annotations: map[string]string{"routing.kubeflow.org/harmless": value}}
		if got := mesh.EffectOf(crd); got != want {
			t.Errorf("%q: got %v", value, got)
		}
	}
}

func TestWhichExtensionsApply(t *testing.T) {
	proxy := authz.Proxy{Namespace: "edge", Labels: map[string]string{"app": "gateway"}, Gateway: "public", RootNamespace: "root"}
	for text, want := range map[string]bool{
		"kind: EnvoyFilter, metadata: {namespace: root}":                                                     true,
		"kind: EnvoyFilter, metadata: {namespace: team}":                                                     false,
		"kind: EnvoyFilter, metadata: {namespace: edge}, spec: {workloadSelector: {labels: {app: other}}}":   false,
		"kind: WasmPlugin, metadata: {namespace: edge}, spec: {targetRefs: [{kind: Gateway, name: public}]}": true,
		"kind: WasmPlugin, metadata: {namespace: edge}, spec: {targetRef: {kind: Gateway, name: other}}":     false,
		"kind: Sidecar, metadata: {namespace: root}, spec: {egress: [{}]}":                                   false,
		"kind: Sidecar, metadata: {namespace: root}, spec: {ingress: [{}]}":                                  true,
	} {
		extension, matters := mesh.ExtensionOf(&unstructured.Unstructured{Object: parse[map[string]any](t, "{"+text+"}")})
		if got := matters && proxy.IsIn(extension.Scope); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
