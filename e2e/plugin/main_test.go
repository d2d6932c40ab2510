// Package plugin_test plants faults on a real API server and gateway, and asks the built kubectl plugin about them.
package plugin_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
)

func TestMain(m *testing.M) {
	// The real TensorBoard takes seconds to start.
	quick := node.Serve(func(*node.Pod, int32) http.Handler {
		return http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	})
	harness.Main(m, cluster.Options{}, node.Images{"tensorflow": quick, "filebrowser": quick})
}

var grant sync.Once

// asOperator returns the flag for a user who has only the documented role, which cannot write.
func asOperator(t *testing.T) string {
	grant.Do(func() {
		create(t, harness.CodeBlock(t, "reference/plugin.md", "# A role for the plugin")+`---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {kind: ClusterRole, name: kubectl-routing}
subjects: [{kind: User, name: operator}]`)
	})
	return "--as=operator"
}

func create(t *testing.T, manifests string) {
	t.Helper()
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(manifests)))
}

// team is one test's namespace.
type team struct {
	*testing.T
	name string
}

func newTeam(t *testing.T) team { return team{t, harness.Namespace(t)} }

// fill puts the namespace in place of TEAM, and the gateway in place of SITE.
func (t team) fill(text string) string {
	return strings.NewReplacer("TEAM", t.name, "SITE", harness.Cluster.GatewayURL).Replace(text)
}

func (t team) create(manifests ...string) {
	t.Helper()
	create(t.T, t.fill(strings.Join(manifests, "\n---\n")))
}

// awaitTrace returns the chain for a target once it passes the check.
func (t team) awaitTrace(target string, check func(harness.Chain) bool, flags ...string) (chain harness.Chain) {
	t.Helper()
	harness.Eventually(t, func() error {
		chain = harness.Trace(t, append([]string{t.fill(target), "--namespace", t.name, asOperator(t.T)}, flags...)...)
		return harness.Expect(check(chain), "%s gives %+v", target, chain)
	})
	return chain
}

// isHealthy also requires each of the links to have been looked at.
func (t team) isHealthy(target string) harness.Chain {
	t.Helper()
	chain := t.awaitTrace(target, func(chain harness.Chain) bool { return chain.Code == 0 })
	var steps []string
	for _, link := range chain.Chain {
		steps = append(steps, link.Step+"="+link.State)
	}
	if got := strings.Join(steps, " "); !strings.HasSuffix(got, "gateway=ok route=ok competing=ok waypoint=ok policies=ok service=ok endpoints=ok pod=ok") {
		t.Errorf("%s has the links %s", target, got)
	}
	return chain
}

// hasCause waits for a cause, as in "pod OOMKilled", with the text in its message.
func (t team) hasCause(target, cause, text string) harness.Link {
	t.Helper()
	found := t.awaitTrace(target, func(chain harness.Chain) bool {
		return chain.Code == 1 && chain.Cause.Step+" "+chain.Cause.Reason == cause && strings.Contains(chain.Cause.Message, t.fill(text))
	}).Cause
	if found.Fix == "" {
		t.Errorf("%s comes without a fix", cause)
	}
	return found
}

// answers waits until the real gateway gives the status.
func (t team) answers(path string, status int) {
	t.Helper()
	harness.Fetch(t, t.fill(path), nil, status)
}

func notebook(image, annotations string) string {
	return fmt.Sprintf(`{apiVersion: kubeflow.org/v1, kind: Notebook, metadata: {namespace: TEAM, name: lab, annotations: {%s}},
  spec: {template: {spec: {containers: [{name: lab, image: %q, resources: {limits: {memory: 2Gi}}}]}}}}`, annotations, image)
}
