package grant

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOnlyAProfileThatAdmitsTheCullerToItsPodsOpensThem(t *testing.T) {
	const stock = `{kind: AuthorizationPolicy, metadata: {annotations: {user: a, role: admin}}, spec: {rules: [{to: [{operation: {paths: [/healthz]}}]},
		{from: [{source: {principals: [cluster.local/ns/kubeflow/sa/culler]}}], to: [{operation: {methods: [GET], paths: ["*/api/kernels"]}}]}]}}`
	for name, c := range map[string]struct {
		old, changed        string
		isProfile, isOpened bool
	}{
		"a stock profile":      {"", "", true, true},
		"its own trust domain": {"cluster.local", "example.org", true, true},
		"another account":      {"sa/culler", "sa/other", true, false},
		"another path":         {"api/kernels", "api/other", true, false},
		"another method":       {"GET", "HEAD", true, false},
		"a condition":          {"{from:", "{when: [{key: source.ip}], from:", true, false},
		"an exception":         {"methods:", "notPorts: [8888], methods:", true, false},
		"no annotations":       {"user: a, ", "", false, false},
		"a dry run":            {"user: a", "istio.io/dry-run: 'true', user: a", false, false},
		"a deletion":           {"annotations:", "deletionTimestamp: '2026-01-01T00:00:00Z', annotations:", false, false},
		"a DENY":               {"rules:", "action: DENY, rules:", false, false},
		"some pods":            {"rules:", "selector: {matchLabels: {a: b}}, rules:", false, false},
		"a waypoint":           {"rules:", "targetRefs: [{kind: Gateway}], rules:", false, false},
	} {
		for needsRule, want := range map[bool]bool{false: c.isProfile, true: c.isOpened} {
			options := Options{Account: Account{"kubeflow", "culler"}, TrustDomain: "example.org", NeedsKernelsRule: needsRule}
			policy := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte(strings.Replace(stock, c.old, c.changed, 1)), policy); err != nil {
				t.Fatal(err)
			}
			for trims := range 3 {
				if got := options.opens(policy) && coversPods(policy); got != want {
					t.Errorf("%s, needing the rule %t, trimmed %d times: got %t", name, needsRule, trims, got)
				}
				trimmed, _ := options.trim(policy)
				policy, _ = trimmed.(*unstructured.Unstructured)
			}
		}
	}
}

func TestATenantsPathIsNeverAPattern(t *testing.T) {
	if got := (Request{Paths: []string{"/a/api/status", "/*/api/status", "/{**}/api/status", "api/status"}}).exactPaths(); !slices.Equal(got, []string{"/a/api/status"}) {
		t.Errorf("got %q", got)
	}
}
