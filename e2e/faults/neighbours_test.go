package faults_test

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func TestBesideOtherSoftware(t *testing.T) {
	begin(t)
	for name, test := range map[string]func(*testing.T, profile){
		"a copy in another namespace changes nothing":       copyElsewhere,
		"a protected route is not taken over":               protectedRoute,
		"tracking and selecting labels are not passed on":   trackingLabels,
		"a revocation that does not stick closes the route": undoneRevocation,
		"a failure to widen keeps the route":                failedGrant,
		"a child that keeps being deleted is remade slowly": deletedAgainAndAgain,
		"a quantity in another spelling restarts no pod":    respelledQuantity,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newProfile(t))
		})
	}
}

func copyElsewhere(t *testing.T, p profile) {
	p.run(t, p.notebook)
	original, elsewhere := p.list(t, "StatefulSet")[0], newProfile(t)
	copied := fromBackup(t, original, elsewhere.name)
	copied.SetOwnerReferences(original.GetOwnerReferences())
	harness.Create(t, copied)
	harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Delete(t.Context(), copied)))
	// StatefulSets' events keep their order, so the controller has heard of the copy by then.
	elsewhere.run(t, elsewhere.notebook)

	harness.Must(t, p.notebook.edit(t.Context(), p.notebook.kind.stop))
	p.awaitConverged(t, harness.Both)
}

func protectedRoute(t *testing.T, p profile) {
	name := p.notebook.owner().GetName()
	route := parse(t, `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: %s, name: notebook-%[1]s-%s}, spec: {rules: [{
		matches: [{path: {value: /notebook/%[1]s/%[2]s/}}], backendRefs: [{name: %[2]s, port: 80}],
		filters: [{type: ExtensionRef, extensionRef: {group: example.test, kind: Authorization, name: login}}]}]}}`, p.name, name)
	harness.Create(t, route)
	harness.Must(t, p.notebook.create(t.Context()))
	const cause = "has a filter of type ExtensionRef"
	harness.AwaitWarning(t, p.notebook.get(t), "RouteRefused", cause)
	p.notebook.awaitStatus(t, `"reason":"RouteProtected"`)
	if routes := p.list(t, "HTTPRoute", "VirtualService"); len(routes) != 1 || content(routes[0]) != content(route) {
		t.Errorf("the routes are %v", routes)
	}

	dryRun := exec.CommandContext(t.Context(), filepath.Join(harness.Cluster.Checkout, "bin", "notebook-controller"), "--dry-run", "--kubeconfig="+harness.Cluster.Kubeconfig)
	dryRun.Env = slices.Concat(harness.Both, fleetSettings)
	if report, err := dryRun.CombinedOutput(); dryRun.ProcessState.ExitCode() > 1 || !strings.Contains(string(report), "warning RouteRefused: HTTPRoute "+route.GetName()+" "+cause) {
		t.Errorf("the dry run ends with %v:\n%s", err, report)
	}

	harness.Delete(t, route)
	harness.Must(t, p.notebook.edit(t.Context(), p.notebook.kind.editRoute))
	p.awaitConverged(t, harness.Both)
}

const labelsOfTools = `"app.kubernetes.io/instance": "tracked", "applyset.kubernetes.io/part-of": "tracked", "kustomize.toolkit.fluxcd.io/name": "tracked"`

// createWith creates the owner as changed by a merge patch.
func (s *slot) createWith(t *testing.T, patch string) {
	t.Helper()
	harness.Must(t, s.create(t.Context(), patch))
}

func trackingLabels(t *testing.T, p profile) {
	const labels = `{"labels": {"team": "blue", "notebook-name": "tracked", ` + labelsOfTools + `}}`
	p.notebook.createWith(t, `{"metadata": `+labels+`}`)
	p.board.createWith(t, `{"metadata": `+labels+`}`)
	p.workspace.createWith(t, `{"spec": {"podTemplate": {"podMetadata": `+labels+`}}}`)
	p.awaitConverged(t, harness.Both)
	for _, child := range p.list(t, childKinds...) {
		if text := field(child, "metadata.labels"); strings.Contains(text, "tracked") || child.GetKind() == "Pod" && !strings.Contains(text, "blue") {
			t.Errorf("%s has the labels %s", describe(child), text)
		}
	}
}

func undoneRevocation(t *testing.T, p profile) {
	revoke := p.grant(t, "guest")
	p.run(t, p.slots...)
	p.awaitAdmitted(t, "guest", len(p.slots))
	stop := startWebhook(t, p.name, "authorizationpolicies", func(_ context.Context, policy, old object) error {
		if old != nil {
			policy.Object["spec"] = old.Object["spec"]
		}
		return nil
	})
	revoke()
	p.awaitCount(t, 0, "VirtualService", "HTTPRoute")
	for _, s := range p.slots {
		harness.AwaitWarning(t, s.get(t), "RouteRefused", "admits more than it should")
	}
	stop()
	p.awaitAdmitted(t, "guest", 0)
	p.awaitConverged(t, harness.Both)
}

func failedGrant(t *testing.T, p profile) {
	p.run(t, p.slots...)
	before := p.uids(t, childKinds...)
	stop := startWebhook(t, p.name, "authorizationpolicies", func(context.Context, object, object) error { return errors.New("out of order") })
	p.grant(t, "guest")
	for _, s := range p.slots {
		s.awaitStatus(t, "out of order")
	}
	harness.AwaitWarning(t, p.notebook.get(t), "RoutePending", "out of order")
	stop()
	p.awaitAdmitted(t, "guest", len(p.slots))
	checkSame(t, before, p.uids(t, childKinds...))
}

func deletedAgainAndAgain(t *testing.T, p profile) {
	p.run(t, p.notebook)
	began := time.Now()
	stop := repeat(t, writerPause, func() {
		for _, child := range p.list(t, "StatefulSet") {
			if err := client.IgnoreNotFound(harness.Cluster.Client.Delete(t.Context(), child)); err != nil {
				t.Error(err)
			}
		}
	})
	harness.AwaitWarning(t, p.notebook.get(t), "StatefulSetFailed", owned.ErrContested.Error())
	p.notebook.awaitStatus(t, owned.ErrContested.Error())
	stop()
	created := slices.DeleteFunc(writes(t), func(r cluster.Request) bool {
		return r.Verb != "create" || r.ObjectRef.Resource != "statefulsets" || r.ObjectRef.Namespace != p.name
	})
	if most := 1 + mostRepairs(time.Since(began)); len(created) > most {
		t.Errorf("%d StatefulSets were created, where %d should do", len(created), most)
	}
	p.awaitConverged(t, harness.Both)
}

// mostRepairs follows the backoff: five come at once, and then the pause doubles from a second to a minute.
func mostRepairs(within time.Duration) int {
	return 5 + int(math.Log2(1+within.Seconds())+within.Minutes())
}

// withMemory returns a patch that gives a Notebook or a PVCViewer that memory limit.
func withMemory(s *slot, quantity string) string {
	return strings.Replace(s.kind.editPod, `"args": ["edition-#"]`, `"resources": {"limits": {"memory": "`+quantity+`"}}`, 1)
}

func respelledQuantity(t *testing.T, p profile) {
	for _, s := range []*slot{p.notebook, p.viewer} {
		s.createWith(t, withMemory(s, "1Gi"))
	}
	p.awaitConverged(t, harness.Both)
	checkRespelling(t, p)
}

// checkRespelling is for a profile whose Notebook and PVCViewer run with 1Gi.
func checkRespelling(t *testing.T, p profile) {
	t.Helper()
	before := p.uids(t, "Pod")
	for _, s := range []*slot{p.notebook, p.viewer} {
		harness.Must(t, s.edit(t.Context(), withMemory(s, "1073741824")))
		harness.Must(t, s.edit(t.Context(), s.kind.editRoute)) // which shows that the edit has been seen
	}
	p.awaitConverged(t, harness.Both)
	for _, child := range p.list(t, "StatefulSet", "Deployment") {
		if template := field(child, "spec.template"); strings.Contains(template, "1073741824") {
			t.Errorf("%s has the template %s", describe(child), template)
		}
	}
	checkSame(t, before, p.uids(t, "Pod"))

	harness.Must(t, p.notebook.edit(t.Context(), withMemory(p.notebook, "1073741825")))
	harness.Eventually(t, func() error {
		pods := p.childrenOf(t, p.notebook, "Pod")
		return harness.Expect(len(pods) == 1 && strings.Contains(field(pods[0], "spec"), "1073741825"), "another value does not reach the pod")
	})
}
