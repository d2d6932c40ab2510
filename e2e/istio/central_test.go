//go:build istio

package istio_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestTheDocumentedMoveToCentralRoutes(t *testing.T) {
	s := install(t, "ambient", "ambient-platform")
	p := newProfile(t, inAmbient, "notebook.yaml", "servers.yaml")
	var served []check
	for _, kind := range allKinds {
		served = append(served, browser(p.owner(), siteURL+p.pathOf(kind)).reaches(p.pod(t, kind)))
	}
	eventually(t, served...)

	s.shell(`kubectl create namespace kubeflow-routes
		printf %s "$BLOCK" >> site/kustomization.yaml && kubectl apply -k site`,
		"BLOCK="+harness.CodeBlock(t, "guides/central-routes.md", "# In site/kustomization.yaml"))
	t.Cleanup(func() { s.shell("kubectl delete namespace kubeflow-routes") })
	s.followDeployments()
	harness.Eventually(t, func() error {
		var routes gatewayv1.HTTPRouteList
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &routes, client.InNamespace(p)))
		return harness.Expect(len(routes.Items) == 0, "%d routes have not moved", len(routes.Items))
	})

	s.shell(`mkdir platform && printf %s "$BLOCK" > platform/kustomization.yaml && kubectl apply -k platform`,
		"BLOCK="+harness.CodeBlock(t, "guides/central-routes.md", "# platform/kustomization.yaml"))
	create(t, `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: %s, name: own},
		spec: {parentRefs: [{namespace: istio-system, name: kubeflow-gateway}], rules: [{matches: [{path: {value: /own}}], backendRefs: [{name: lab, port: 80}]}]}}`, p)
	harness.Await(t, string(p), "own", func(route *gatewayv1.HTTPRoute) error {
		parents := route.Status.Parents
		return harness.Expect(len(parents) > 0 && meta.IsStatusConditionFalse(parents[0].Conditions, "Accepted"), "the Gateway says %+v", parents)
	})
	eventually(t, served...)
	checkAccess(t, p)
}
