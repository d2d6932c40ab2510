//go:build !unit

package guard_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

func TestLostAccessControlRemovesTheRoutesOfBothBackEnds(t *testing.T) {
	const admitsNobody, trustsNobody = "lab-pods:1 lab-waypoint:0", "lab-waypoint:0"
	for name, c := range map[string]struct {
		lose                   func(*testing.T, *importer)
		reason, text, policies string
	}{
		"no grants": {func(t *testing.T, i *importer) { remove(t, i.grant) }, "NoGrants", "grants nobody", admitsNobody},
		"513 rules": {func(t *testing.T, i *importer) {
			grantMany(t, i, "many", 509)
			i.awaitObjects(t, bothRoutes, "lab-pods:1 lab-waypoint:512")
			grantMany(t, i, "more", 1)
		}, "TooManyGrants", "513 rules", admitsNobody},
		"a grant that is too large to cache": {func(t *testing.T, i *importer) {
			testbed.Create(t, "%s", guard.Policy(i.namespace, "large", "annotations: {user: a, role: edit}",
				"rules: [{from: [{source: {principals: ["+strings.Repeat("a", 300<<10)+"]}}]}]"))
		}, "TooManyGrants", "large has more than 256 KiB", trustsNobody},
		"a DENY in the namespace": {func(t *testing.T, i *importer) {
			testbed.Create(t, "%s", guard.Policy(i.namespace, "no-gpu", "", "action: DENY, selector: {matchLabels: {tier: gpu}}, rules: [{}]"))
		}, "UnenforcedPolicy", "no-gpu (DENY)", admitsNobody},
		"a CUSTOM in the root namespace": {func(t *testing.T, i *importer) {
			testbed.Create(t, "%s", guard.Policy(i.settings.RootNamespace, "ask", "", "action: CUSTOM, provider: {name: x}, rules: [{}]"))
		}, "UnenforcedPolicy", "ask (CUSTOM)", admitsNobody},
		"no default deny": {func(t *testing.T, i *importer) { remove(t, i.defaultDeny) }, "NoDefaultDeny", "no default deny", trustsNobody},
		"an empty selector": {func(t *testing.T, i *importer) {
			testbed.Patch(t, i.service, "spec: {selector: null}")
		}, "UnsupportedService", "no selector", trustsNobody},
		"a headless Service": {func(t *testing.T, i *importer) {
			remove(t, i.service)
			headless := guard.Service(i.namespace, "lab")
			headless.Spec.ClusterIP = corev1.ClusterIPNone
			testbed.Must(t, testbed.Client.Create(t.Context(), headless))
		}, "UnsupportedService", "headless", trustsNobody},
		"a pod that leaves the mesh": {func(t *testing.T, i *importer) {
			testbed.Patch(t, i.pod, "metadata: {labels: {istio.io/dataplane-mode: none}}")
		}, "OutsideMesh", "pod lab-0", trustsNobody},
		"a pod that starts without being captured": {func(t *testing.T, i *importer) {
			testbed.PatchStatus(t, i.pod, "status: {phase: Running}")
		}, "OutsideMesh", "has not captured it", trustsNobody},
		"a namespace that leaves the mesh": {func(t *testing.T, i *importer) {
			testbed.Patch(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: i.namespace}}, "metadata: {labels: {istio.io/dataplane-mode: null}}")
		}, "OutsideMesh", "its namespace", trustsNobody},
		"a revocation that admission rejects": {func(t *testing.T, i *importer) {
			i.Fail("PATCH .*/authorizationpolicies/", http.StatusForbidden)
			testbed.Patch(t, i.grant, "spec: {rules: [{from: [{source: {principals: [a]}}]}]}")
		}, "PolicyRejected", "lab-waypoint", "lab-waypoint:3"},
		"a revocation that keeps failing": {func(t *testing.T, i *importer) {
			i.Fail("PATCH .*/authorizationpolicies/", http.StatusInternalServerError)
			testbed.Patch(t, i.grant, "spec: {rules: [{from: [{source: {principals: [a]}}]}]}")
		}, "PolicyOutdated", "lab-waypoint", "lab-waypoint:3"},
		"a waypoint label of someone else's": {func(t *testing.T, i *importer) {
			testbed.Patch(t, i.service, "metadata: {annotations: null, labels: {istio.io/use-waypoint: none}}")
		}, "LabelTaken", `set it to "none"`, guarded},
	} {
		t.Run(name, func(t *testing.T) {
			i := newImporter(t)
			i.startPublished(t)
			c.lose(t, i)
			i.Await(t, "Refused/"+c.reason, c.text)
			i.awaitObjects(t, "", c.policies)
		})
	}
}

func grantMany(t *testing.T, i *importer, name string, count int) {
	rules := make([]string, count)
	for n := range rules {
		rules[n] = fmt.Sprintf("{from: [{source: {principals: [%s-%d]}}]}", name, n)
	}
	testbed.Create(t, "%s", guard.Policy(i.namespace, name, "annotations: {user: a, role: b}", "rules: ["+strings.Join(rules, ", ")+"]"))
}

func TestAForeignPolicyUnderOneOfOurNamesIsLeftAloneAndGivesNoRoute(t *testing.T) {
	for name, ours := range map[string]string{"lab-waypoint": "", "lab-pods": "lab-waypoint:3"} {
		t.Run(name, func(t *testing.T) {
			i := newImporter(t)
			foreign := testbed.Create(t, "%s", guard.Policy(i.namespace, name, "", "rules: [{}]"))
			i.start(t)
			i.Await(t, "Refused/NameTaken", name)
			i.awaitObjects(t, "", ours)
			testbed.Must(t, testbed.Equal("changes", i.Requests("^(PATCH|PUT|DELETE)"), []string{}))
			remove(t, foreign)
			i.awaitObjects(t, bothRoutes, guarded)
		})
	}
}

func TestAFailedReadChangesNothingAndIsRetried(t *testing.T) {
	for name, pattern := range map[string]string{"pods": "GET .*/namespaces/.*/pods$", "Service": "GET .*/services/lab$"} {
		t.Run(name, func(t *testing.T) {
			i := newImporter(t)
			i.startPublished(t)
			i.Fail(pattern, http.StatusInternalServerError)
			i.Reconcile(t)
			remove(t, i.defaultDeny)
			i.Await(t, "Pending/Retrying", name)
			i.checkWrites(t, 5)
			i.Fail("", 0)
			i.Await(t, "Refused/NoDefaultDeny", "")
		})
	}
}

func TestWhileDiscoveryFailsNothingIsPublishedOrRemoved(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	failing := &testbed.Process{}
	failing.Fail("GET /apis/security.istio.io/v1$", http.StatusServiceUnavailable)
	i.user = failing.Config(nil)
	i.start(t)
	i.Await(t, "Pending/Retrying", "AuthorizationPolicy")
	remove(t, &testbed.List(t, "networking.istio.io/v1", "VirtualService", i.namespace)[0])
	i.checkWrites(t, 0)
	i.awaitObjects(t, "HTTPRoute", guarded)
	failing.Fail("", 0)
	i.awaitObjects(t, bothRoutes, guarded)
}

func TestWithoutRightsOnPoliciesOnlyASidecarPodHasARoute(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	i.user, _ = testbed.User(t, testbed.Rule("*", "", "*"), testbed.Rule("*", "networking.istio.io", "*"), testbed.Rule("*", "gateway.networking.k8s.io", "*"))
	i.start(t)
	i.Await(t, "Refused/KindForbidden", "AuthorizationPolicy")
	i.awaitObjects(t, "", guarded)
	i.replacePod(t, "istio-proxy")
	i.Await(t, published, "")
	testbed.Must(t, testbed.Equal("lines", len(i.Log(`Kind is|"error"=`)), 1))
}

func TestAControllerThatIgnoresTheLabelsGetsNoRoute(t *testing.T) {
	i := newImporter(t)
	testbed.Patch(t, i.ConfigMap, "data: {do: ignore-labels}")
	i.start(t)
	i.Await(t, "Pending/AwaitingServiceLabels", "use-waypoint=")
	i.awaitObjects(t, "", guarded)
}
