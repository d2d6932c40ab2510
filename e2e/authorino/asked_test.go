//go:build authorino

package authorino_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

func TestARouteExistsOnlyWhileTheGatewayAsks(t *testing.T) {
	m := newModel(t)
	m.addPod("iris", false)
	controller := startController(t, always)
	m.await("AuthorinoNotAsked", "", false)

	policy := create(t, customPolicy, "models", onGateway, "ext-authz", "[{}]")
	m.await("EnforcementUnknown", `"ext-authz" is not in AUTHORINO_PROVIDER`, false)
	const good = `{"metadata": {"annotations": null}, "spec": {"provider": {"name": "authorino"}, "rules": [{}], "selector": {"matchLabels": {"app": "ingress"}}}}`
	patch(t, policy, good)
	m.isProtected()

	for _, opening := range []string{
		`{"spec": {"provider": {"name": "oauth2-proxy"}}}`,
		`{"spec": {"selector": {"matchLabels": {"app": "another"}}}}`,
		`{"spec": {"rules": [{"to": [{"operation": {"hosts": ["another.example.com"]}}]}]}}`,
		`{"metadata": {"annotations": {"istio.io/dry-run": "true"}}}`,
	} {
		t.Log(opening)
		patch(t, policy, opening)
		m.await("AuthorinoNotAsked", "", false)
		patch(t, policy, good)
		m.await("Published", "", true)
	}

	patch(t, policy, `{"spec": {"rules": [{"to": [{"operation": {"methods": ["POST"]}}]}]}}`)
	m.await("EnforcementUnknown", "may leave out requests", true)

	controller.Stop()
	startController(t, always, "AUTHORINO_ASSUME_ENFORCED=true")
	m.isProtected()
	harness.Delete(t, policy)
	m.await("AuthorinoNotAsked", "", false)
}

func TestEverySidecarMayAskInstead(t *testing.T) {
	m := newModel(t)
	// As Open Data Hub 2 has it.
	create(t, customPolicy, "istio-system", "selector: {matchLabels: {component: predictor}}", "opendatahub-auth-provider",
		"[{to: [{operation: {notPaths: [/healthz, /debug/pprof/, /metrics, /wait-for-drain]}}]}]")
	startController(t, always)
	m.await("EnforcementUnknown", "has no pod", false)
	first := m.addPod("first", true)
	m.touch()
	m.isProtected()

	second := m.addPod("second", false)
	m.touch()
	m.await("AuthorinoNotAsked", "", false)
	harness.Delete(t, second)
	m.touch()
	m.await("Published", "", true)

	harness.Delete(t, first)
	m.touch()
	m.await("EnforcementUnknown", "has no pod", true)
}

func TestTheWaypointMayAskInstead(t *testing.T) {
	m := newModel(t)
	harness.Edit(t, "", m.namespace, func(namespace *corev1.Namespace) { namespace.Labels["istio.io/dataplane-mode"] = "ambient" })
	harness.Must(t, routingtest.CreateGateways(t.Context(), harness.Cluster.Config, routing.Settings{Waypoint: m.namespace + "/waypoint"}))
	create(t, `{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %[1]s, name: default-deny},
  spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]}}
---
{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %[1]s, name: owner, annotations: {user: owner, role: admin}},
  spec: {rules: [{from: [{source: {principals: [cluster.local/ns/models/sa/gateway]}}]}]}}`, m.namespace)
	m.addPod("iris", false)
	policy := create(t, customPolicy, m.namespace, "targetRefs: [{kind: Service, name: iris}]", "authorino", "[{}]")
	startController(t, always, "AMBIENT_WAYPOINT=./waypoint")
	m.isProtected()
	patch(t, policy, `{"spec": {"targetRefs": [{"kind": "Service", "name": "another"}]}}`)
	m.await("AuthorinoNotAsked", "", false)
	patch(t, policy, `{"spec": {"targetRefs": [{"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "waypoint"}]}}`)
	m.isProtected()
}

func TestOnAnotherGatewayTheOperatorMustSaySo(t *testing.T) {
	m := newModel(t)
	m.addPod("iris", false)
	harness.Must(t, routingtest.CreateGateways(t.Context(), harness.Cluster.Config, routing.Settings{UseGatewayAPI: true, GatewayNamespace: "models", GatewayName: "parent"}))
	settings := []string{always, "USE_ISTIO=false", "USE_GATEWAY_API=true", "K8S_GATEWAY_NAMESPACE=models", "K8S_GATEWAY_NAME=parent"}
	hasRoute := func() bool { return harness.Exists[gatewayv1.HTTPRoute](t, m.namespace, "model-iris") }
	controller := startController(t, settings...)
	m.await("AuthorinoNotAsked", "", false)
	policy := create(t, customPolicy, "models", "targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: parent}]", "authorino", "[{}]")
	m.await("AwaitingGateway", "", false) // no gateway runs, so that is as far as an HTTPRoute gets
	harness.Must(t, harness.Expect(hasRoute(), "Istio's gateway asks, and there is no HTTPRoute"))
	harness.Delete(t, policy)
	m.await("AuthorinoNotAsked", "", false)

	harness.Edit(t, "models", "parent", func(gateway *gatewayv1.Gateway) { gateway.Spec.GatewayClassName = "traefik" })
	m.await("EnforcementUnknown", "is not Istio's", false)
	harness.Must(t, harness.Expect(!hasRoute(), "there is an HTTPRoute without the operator's word"))
	controller.Stop()
	startController(t, append(settings, "AUTHORINO_ASSUME_ENFORCED=true")...)
	harness.Await[gatewayv1.HTTPRoute](t, m.namespace, "model-iris")
}
