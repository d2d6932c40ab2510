//go:build istio

package istio_test

import (
	"context"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func (p profile) virtualService() string { return "notebook-" + string(p) + "-lab" }

func TestAPodThatWasNotCapturedHasNoRoute(t *testing.T) {
	s := install(t, "waypoint", "shared-waypoint")
	p := newProfile(t, inAmbient, "notebook.yaml")
	address := siteURL + p.pathOf(notebook)
	eventually(t, browser(p.owner(), address).reaches(p.pod(t, notebook)))

	t.Log("An ordinary start leaves the route alone.")
	before := harness.Await[istiov1.VirtualService](t, string(p), p.virtualService())
	p.restart(t, notebook)
	eventually(t, browser(p.owner(), address).reaches(p.pod(t, notebook)))
	s.settleNotebooks()
	if after := harness.Await[istiov1.VirtualService](t, string(p), p.virtualService()); after.ResourceVersion != before.ResourceVersion {
		t.Error("the route was written")
	}

	t.Log("Istio loses ambient mode, though the Service still says that it is bound to the waypoint.")
	bound := func(service *corev1.Service) error {
		return harness.Expect(meta.IsStatusConditionTrue(service.Status.Conditions, "istio.io/WaypointBound"), "it has %v", service.Status.Conditions)
	}
	harness.Await(t, string(p), "lab", bound)
	t.Cleanup(func() {
		node.WithoutAgent.Store(false)
		harness.Must(t, controlPlane.Restart(context.Background(), true))
	})
	node.WithoutAgent.Store(true)
	harness.Must(t, controlPlane.Restart(t.Context(), false))
	p.restart(t, notebook)
	harness.AwaitWarning(t, p.awaitRoute(t, "False", "OutsideMesh"), "RouteRefused", "has not captured it")
	harness.Await(t, string(p), "lab", bound)
	eventually(t, browser("stranger@example.com", address).hasNoRoute())

	t.Log("With ambient mode back, the next pod has its route again.")
	node.WithoutAgent.Store(false)
	harness.Must(t, controlPlane.Restart(t.Context(), true))
	p.restart(t, notebook)
	eventually(t, browser(p.owner(), address).reaches(p.pod(t, notebook)), browser("stranger@example.com", address).isRefused())
}

func TestAContainerCalledIstioProxyIsNoSidecar(t *testing.T) {
	install(t, "waypoint", "shared-waypoint")
	const namesake = `
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  namespace: %s
  name: lab
  labels: {sidecar.istio.io/inject: "false"}
  annotations: {sidecar.istio.io/status: '{"containers": ["istio-proxy"]}', ambient.istio.io/redirection: enabled}
spec: {template: {spec: {containers: [{name: lab, image: example.test/server:1}, {name: istio-proxy, image: example.test/server:1}]}}}`

	outside := newProfile(t, withSidecars)
	create(t, namesake, outside)
	if pod := outside.pod(t, notebook); len(pod.Annotations["sidecar.istio.io/status"]+pod.Annotations["ambient.istio.io/redirection"]) > 0 {
		t.Errorf("the pod has the annotations %v", pod.Annotations)
	}
	outside.awaitRoute(t, "False", "OutsideMesh")
	eventually(t, browser("stranger@example.com", siteURL+outside.pathOf(notebook)).hasNoRoute())

	captured := newProfile(t, inAmbient)
	create(t, namesake, captured)
	address := siteURL + captured.pathOf(notebook)
	eventually(t, browser(captured.owner(), address).reaches(captured.pod(t, notebook)), browser("stranger@example.com", address).isRefused())
}
