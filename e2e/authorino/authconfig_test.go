//go:build authorino

package authorino_test

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func askAtGateway(t *testing.T) { create(t, customPolicy, "models", onGateway, "authorino", "[{}]") }

func TestOnlyRemovedOrNeverTakesProtectionAway(t *testing.T) {
	askAtGateway(t)
	const serving = `{"spec": {"components": {"kserve": {"serving": {"managementState": "Managed"}}}}}`
	platform := create(t, `{apiVersion: datasciencecluster.opendatahub.io/v1, kind: DataScienceCluster, metadata: {name: default},
  spec: {components: {kserve: {managementState: Managed, serving: {managementState: Managed}}}}}`)
	m := newModel(t)
	controller := startController(t)
	m.isProtected()

	// The upgrade to Open Data Hub 3. A new route needs no Authorino there, and shows that the controller has looked.
	controller.Stop()
	patch(t, platform, `{"spec": {"components": {"kserve": {"serving": null}}}}`)
	controller = startController(t)
	later := newModel(t)
	later.await("Published", "", true)
	later.check("", http.StatusNotFound)
	m.isProtected()
	deleted := m.authConfig()
	harness.Delete(t, deleted)
	harness.Eventually(t, func() error { return harness.Expect(m.authConfig().GetUID() != deleted.GetUID(), "it is still there") })
	m.isProtected()

	patch(t, platform, `{"spec": {"components": {"kserve": {"serving": {"managementState": "Removed"}}}}}`)
	m.check("", http.StatusNotFound)
	m.await("Published", "", true)

	patch(t, platform, serving)
	m.isProtected()
	controller.Stop()
	startController(t, "AUTHORINO_REQUIRED=never")
	m.check("", http.StatusNotFound)
	m.await("Published", "", true)
}

func TestTheServerGetsTheCallersTokenOnlyIfTheOperatorSaysSo(t *testing.T) {
	askAtGateway(t)
	m := newModel(t)
	controller := startController(t, always)
	m.isProtected()
	token, user := tokenOf(t, m.namespace, "caller"), "system:serviceaccount:"+m.namespace+":caller"
	headers := m.check(token, http.StatusOK).GetOkResponse().GetHeaders()
	// Envoy overwrites a header unless it is told to append.
	if len(headers) != 1 || headers[0].GetHeader().GetKey() != "authorization" || headers[0].GetHeader().GetValue() != user ||
		headers[0].GetAppend().GetValue() { //nolint:staticcheck,nolintlint // ext_authz reads this deprecated field, which staticcheck does not always notice
		t.Errorf("Authorino has the proxy set %v", headers)
	}

	controller.Stop()
	startController(t, always, "AUTHORINO_FORWARD_TOKEN=true")
	harness.Eventually(t, func() error {
		headers := m.check(token, http.StatusOK).GetOkResponse().GetHeaders()
		return harness.Expect(len(headers) == 0, "Authorino has the proxy set %v", headers)
	})
}

func TestNewLabelsCountOnlyOnceAuthorinoHasTakenThem(t *testing.T) {
	askAtGateway(t)
	m := newModel(t)
	controller := startController(t, always)
	m.isProtected()

	controller.Stop()
	controller = startController(t, always, "AUTHORINO_LABEL="+groupLabel+"=unselected")
	m.check("", http.StatusNotFound)
	m.await("AwaitingAuthorino", "AUTHORINO_LABEL", false)

	controller.Stop()
	startController(t, always, "AUTHORINO_LABEL="+groupLabel+"=second")
	m.isProtected()
}

func TestTheDefaultAudienceIsTheAPIServersOwn(t *testing.T) {
	askAtGateway(t)
	m := newModel(t)
	// With another domain, only asking the API server gives kubeadm's issuer.
	controller := startController(t, always, "CLUSTER_DOMAIN=example.test")
	m.isProtected()
	forModels := tokenOf(t, m.namespace, "caller", "models")
	m.check(forModels, http.StatusUnauthorized)

	controller.Stop()
	startController(t, always, "AUTH_AUDIENCE=models")
	m.check(forModels, http.StatusOK)
	m.check(tokenOf(t, m.namespace, "caller"), http.StatusUnauthorized)
}

func TestAConditionThatSkipsTheChecksIsRemovedAndNothingElseIsWritten(t *testing.T) {
	askAtGateway(t)
	m := newModel(t)
	startController(t, always)
	m.isProtected()
	config := m.authConfig()
	if config.GetGeneration() != 1 {
		t.Errorf("the AuthConfig was written again: %v", config)
	}
	patch(t, config, `{"spec": {"when": [{"selector": "request.method", "operator": "eq", "value": "NEVER"}]}}`)
	harness.Eventually(t, func() error { return harness.Expect(m.authConfig().GetGeneration() == 3, "it is %v", m.authConfig()) })
	m.isProtected()
}

func TestTheSecondOwnerOfAHostGetsItWhenTheFirstIsDeleted(t *testing.T) {
	askAtGateway(t)
	startController(t, always)
	create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: c}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: b-c}}")
	first := modelIn(t, "c", "a-b")
	first.isProtected()
	second := modelIn(t, "b-c", "a")
	second.await("AuthConfigNotReady", "HostsNotLinked", false)
	second.check(tokenOf(t, second.namespace, "caller"), http.StatusForbidden)

	harness.Delete(t, harness.Await[corev1.Service](t, first.namespace, first.name))
	second.isProtected()
	second.check(tokenOf(t, first.namespace, "caller"), http.StatusForbidden)
}
