package authz_test

import (
	"slices"
	"testing"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
)

func policyOf(t *testing.T, metadata, spec string) *securityv1.AuthorizationPolicy {
	t.Helper()
	policy := &securityv1.AuthorizationPolicy{}
	if err := yaml.Unmarshal([]byte("{metadata: {"+metadata+"}, spec: {"+spec+"}}"), policy); err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestWhichProxiesAPolicyAppliesTo(t *testing.T) {
	proxies := map[string]authz.Proxy{
		"sidecar":  {Namespace: "team", Labels: map[string]string{"app": "lab"}, RootNamespace: "root"},
		"gateway":  {Namespace: "edge", Gateway: "ingress", RootNamespace: "root"},
		"waypoint": {Namespace: "team", Gateway: "waypoint", ServiceNamespace: "team", Service: "lab", RootNamespace: "root"},
	}
	for _, test := range []struct {
		metadata, spec string
		want           []string
	}{
		{"namespace: team", "", []string{"sidecar"}},
		{"namespace: root", "", []string{"sidecar", "gateway"}},
		{"namespace: other", "", nil},
		{`namespace: team, annotations: {istio.io/dry-run: "true"}`, "", nil},
		{"namespace: root", "selector: {matchLabels: {app: lab}}", []string{"sidecar"}},
		{"namespace: edge", "targetRef: {kind: Gateway, name: ingress}", []string{"gateway"}},
		{"namespace: team", "targetRefs: [{kind: Gateway, name: ingress}]", nil},
		{"namespace: team", "targetRefs: [{kind: Service, name: other}, {kind: Service, name: lab}]", []string{"waypoint"}},
		{"namespace: root", "targetRefs: [{kind: GatewayClass, name: istio-waypoint}]", []string{"waypoint"}},
		{"namespace: team", "targetRefs: [{kind: GatewayClass, name: istio-waypoint}]", nil},
	} {
		// A policy without rules allows nothing, so it denies wherever it applies.
		policies := []*securityv1.AuthorizationPolicy{policyOf(t, test.metadata, test.spec)}
		for name, proxy := range proxies {
			if applies := proxy.Decide(policies, nil).Denied; applies != slices.Contains(test.want, name) {
				t.Errorf("{%s} {%s} applies to the %s: %t", test.metadata, test.spec, name, applies)
			}
		}
	}
}

func TestWhichPolicyDecides(t *testing.T) {
	specs := map[string]string{
		"allow-all":         "rules: [{}]",
		"allow-none":        "",
		"allow-get":         "rules: [{to: [{operation: {methods: [GET]}}]}]",
		"deny-all":          "action: DENY, rules: [{}]",
		"deny-post":         "action: DENY, rules: [{to: [{operation: {methods: [POST]}}]}]",
		"deny-post-to-port": `action: DENY, rules: [{to: [{operation: {methods: [POST], ports: ["8888"]}}]}]`,
		"allow-ingress":     "rules: [{from: [{source: {principals: [cluster.local/ns/edge/sa/ingress]}}]}]",
		"audit":             "action: AUDIT, rules: [{}]",
	}
	for _, test := range []struct {
		policies        []string
		ztunnel, denied bool
		by              string
	}{
		{},
		{policies: []string{"audit", "deny-post"}},
		{policies: []string{"allow-none"}, denied: true},
		{policies: []string{"allow-none", "allow-get", "allow-all"}, by: "allow-get"},
		{policies: []string{"allow-all", "deny-all"}, denied: true, by: "deny-all"},
		// ztunnel sees no HTTP.
		{policies: []string{"allow-get"}, ztunnel: true, denied: true},
		{policies: []string{"deny-post"}, ztunnel: true},
		{policies: []string{"deny-post-to-port"}, ztunnel: true, denied: true, by: "deny-post-to-port"},
		// Only Envoy takes cluster.local for the mesh's own trust domain.
		{policies: []string{"allow-ingress"}, by: "allow-ingress"},
		{policies: []string{"allow-ingress"}, ztunnel: true, denied: true},
	} {
		var policies []*securityv1.AuthorizationPolicy
		for _, name := range test.policies {
			policies = append(policies, policyOf(t, "name: "+name, specs[name]))
		}
		decision, by := authz.Proxy{Ztunnel: test.ztunnel}.Decide(policies, authz.Request{authz.Method: "GET", authz.Port: "8888", authz.Principal: "corp.example/ns/edge/sa/ingress"}), ""
		if decision.By != nil {
			by = decision.By.Name
		}
		if decision.Denied != test.denied || by != test.by {
			t.Errorf("%+v: denied is %t, by %q", test, decision.Denied, by)
		}
	}
}
