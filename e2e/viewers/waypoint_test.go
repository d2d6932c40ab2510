package viewers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

const profilePolicies = `
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: default-deny, namespace: %[1]s}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: ns-owner-access-istio, namespace: %[1]s, annotations: {user: owner@example.com, role: admin}}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [owner@example.com]}]
`

func TestBehindAWaypointThereIsNoRouteUntilAccessIsControlled(t *testing.T) {
	namespace := namespaceWithClaim(t)
	harness.Edit(t, "", namespace, func(n *corev1.Namespace) { n.Labels["istio.io/dataplane-mode"] = "ambient" })
	adopted := asKubeflowLeftIt(t, newBoard(namespace, "on-s3", "s3://bucket/runs"), "tensorboards.json", "on-s3")
	harness.Create(t, newViewer(namespace, "data"))
	harness.Start(t, boards, harness.Ambient, "AMBIENT_WAYPOINT=./waypoint")
	harness.Start(t, viewers, harness.Ambient, "AMBIENT_WAYPOINT=./waypoint")
	paths := map[string]string{"on-s3": "/tensorboard/" + namespace + "/on-s3/", "pvcviewer-data": "/pvcviewers/" + namespace + "/data/"}

	harness.Await(t, namespace, "on-s3", boardIs("RouteRefused", "Available"))
	harness.Await(t, namespace, "data", viewerUnreachable, viewerHas("RouteReady", "False", "NoDefaultDeny"))
	for _, path := range paths {
		harness.Fetch(t, path, nil, http.StatusNotFound)
	}

	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(profilePolicies, namespace))))
	harness.Must(t, routingtest.CreateGateways(t.Context(), harness.Cluster.Config, routing.Settings{Waypoint: namespace + "/waypoint"}))
	harness.Await(t, namespace, "on-s3", boardReady)
	harness.Await(t, namespace, "data", viewerReady, viewerRouted)
	for child, path := range paths {
		harness.Fetch(t, path, nil, http.StatusOK)
		if labels := harness.Await[corev1.Service](t, namespace, child).Labels; labels["istio.io/use-waypoint"] != "waypoint" {
			t.Errorf("Service %s has the labels %v", child, labels)
		}
	}
	checkNotRolled(t, adopted)
}
