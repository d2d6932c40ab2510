//go:build istio

package istio_test

import (
	"context"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
)

func TestTheStandInHidesAProfilesServicesFromEverySidecarButTheNotebookCullers(t *testing.T) {
	p := newProfile(t, withSidecars)
	start := func(namespace, name, app string) *corev1.Pod {
		create(t, "{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, labels: {app: %s, role: %[2]s}}, spec: {containers: [{name: a, image: a}]}}", namespace, name, app)
		pod := harness.ReadyPod(t, namespace, "role", name)
		t.Cleanup(func() { harness.Must(t, harness.Cluster.Client.Delete(context.Background(), pod)) })
		return pod
	}
	server, exempt, other := start(string(p), "server", "server"), start("kubeflow", "exempt", "notebook-controller"), start("kubeflow", "other", "other")
	create(t, "{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: server}, spec: {selector: {app: server}, ports: [{name: http, port: 80}, {name: http-own, port: 8123}]}}", p)

	arrivesAs := func(from *corev1.Pod, port, identity string) check {
		return caller(from, "", "http://server."+string(p)+".svc.cluster.local:"+port+"/healthz").gets("arrive as "+identity, func(answer xds.Answer) bool {
			return answer.Pod == server.Namespace+"/server" && answer.Caller == identity
		})
	}
	// The sidecars have a listener for port 80 in any case, and for the other only if they know the Service.
	for _, port := range []string{"80", "8123"} {
		eventually(t, arrivesAs(exempt, port, "cluster.local/ns/kubeflow/sa/default"), arrivesAs(other, port, ""))
	}
}

func TestTheStandInsIngressPassesTheLoginsTokenOn(t *testing.T) {
	eventually(t, func(mesh *xds.Mesh) error {
		ingress, err := mesh.Pod("istio-system", "istio", stockIngress)
		if err != nil {
			return err
		}
		request := requestFor(siteURL+"/", "")
		request.Header = http.Header{"Authorization": {"Bearer token"}}
		answer, err := mesh.Ingress(ingress, request)
		if err != nil {
			return err
		}
		return harness.Expect(answer.Header.Get("Authorization") == "Bearer token", "the dashboard gets %+v", answer)
	})
}
