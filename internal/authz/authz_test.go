package authz_test

import (
	"fmt"
	"testing"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
)

// make test-mesh compares decisions with a real istiod's. These cases are those that it cannot show.
func TestWhatIsNotKnownLeavesTheDecisionOpen(t *testing.T) {
	request := authz.Request{authz.Principal: "corp.example/ns/istio-system/sa/ingress", authz.Path: "/a/b/c", authz.Host: "A.example", authz.Login: authz.Present}
	for spec, want := range map[string]string{
		`{}`: "denied",
		`rules: [{from: [{source: {ipBlocks: [10.0.0.0/8]}}]}]`:                                         "depends on [source.ip]",
		`rules: [{from: [{source: {ipBlocks: [10.0.0.0/8]}}]}, {}]`:                                     "allowed",
		`rules: [{from: [{source: {ipBlocks: [10.0.0.0/8], principals: [other]}}]}]`:                    "denied",
		`{action: DENY, rules: [{when: [{key: "request.headers[X-Team]", notValues: [a]}]}]}`:           "depends on [request.headers[x-team]]",
		`{action: DENY, rules: [{from: [{source: {notRequestPrincipals: ["*"]}}]}]}`:                    "allowed",
		`rules: [{from: [{source: {requestPrincipals: ["dex/*"]}}]}]`:                                   "depends on [request.auth.principal]",
		`rules: [{from: [{source: {principals: [cluster.local/ns/istio-system/sa/ingress]}}]}]`:         "allowed",
		`rules: [{to: [{operation: {paths: ["/a/{*}/c"], notPaths: ["/a/{*}"], hosts: [a.EXAMPLE]}}]}]`: "allowed",
		`{action: CUSTOM, provider: {name: login}, rules: [{}]}`:                                        "asks",
		`{action: CUSTOM, provider: {name: login}, rules: [{to: [{operation: {paths: [/x]}}]}]}`:        "allowed",
	} {
		policy := &securityv1.AuthorizationPolicy{}
		if err := yaml.Unmarshal([]byte(spec), &policy.Spec); err != nil {
			t.Fatal(err)
		}
		got := "allowed"
		switch decision := (authz.Proxy{}).Decide([]*securityv1.AuthorizationPolicy{policy}, request); {
		case decision.Denied:
			got = "denied"
		case len(decision.DependsOn) > 0:
			got = fmt.Sprint("depends on ", decision.DependsOn)
		case len(decision.Asks) > 0:
			got = "asks"
		}
		if got != want {
			t.Errorf("%s: %s, not %s", spec, got, want)
		}
	}
}
