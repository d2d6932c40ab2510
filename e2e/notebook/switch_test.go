package notebook_test

import (
	"slices"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

func TestASwitchRemovesTheOldRouteOnlyOnceTheNewOneStands(t *testing.T) {
	namespace := harness.Namespace(t)
	route := "notebook-" + namespace + "-lab"
	controller := harness.Start(t, binary, harness.Sidecar)
	pod := serve(t, namespace, "lab")
	notebook := harness.Await[v1.Notebook](t, namespace, "lab", routeReady)
	restart := func(mode harness.Mode, settings ...string) {
		harness.Must(t, controller.Stop())
		controller = harness.Start(t, binary, mode, settings...)
	}
	routeWrites := func() (writes []string) {
		for _, write := range controller.Writes(t, namespace) {
			if write.ObjectRef.Name == route {
				writes = append(writes, write.Verb+" "+write.ObjectRef.Resource)
			}
		}
		return writes
	}

	restart(harness.Ambient, "K8S_GATEWAY_NAME=not-there")
	harness.Await(t, namespace, "lab", hasCondition("RouteReady", "Unknown", "AwaitingGateway"))
	harness.AwaitWarning(t, notebook, "RoutePending", "kubeflow/not-there")
	if got := routeWrites(); !slices.Equal(got, []string{"create httproutes"}) {
		t.Fatalf("while no gateway answers: %q", got)
	}

	restart(harness.Ambient, "K8S_GATEWAY_SECTION=no-such-listener")
	harness.Await(t, namespace, "lab", hasCondition("RouteReady", "False", "NoMatchingParent"), hasReady(1)) // by its VirtualService
	harness.AwaitWarning(t, notebook, "RouteRefused", "NoMatchingParent")
	harness.Create(t, newNotebook(namespace, "unrouted", harness.EchoImage))
	harness.Await(t, namespace, "unrouted", hasCondition("Ready", "True", ""), hasCondition("Healthy", "False", "NoMatchingParent"), hasReady(0))
	if got := routeWrites(); !slices.Equal(got, []string{"patch httproutes"}) {
		t.Fatalf("while the gateway refuses: %q", got)
	}

	restart(harness.Ambient)
	harness.AwaitGone[istiov1.VirtualService](t, namespace, route)
	harness.FetchEcho(t, "/notebook/"+namespace+"/lab/", nil)
	harness.Await(t, namespace, "lab", routeReady)

	restart(harness.Sidecar)
	harness.AwaitGone[gatewayv1.HTTPRoute](t, namespace, route)
	if got := routeWrites(); !slices.Equal(got, []string{"create virtualservices", "delete httproutes"}) {
		t.Errorf("going back: %q", got)
	}

	restart(harness.Neither)
	harness.AwaitGone[istiov1.VirtualService](t, namespace, route)
	checkSamePod(t, pod)
}
