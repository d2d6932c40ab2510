package viewers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// The same two objects go through every mode, as in a migration.
func TestEachModeHasItsRoutesAndKeepsThePods(t *testing.T) {
	namespace := namespaceWithClaim(t)
	harness.Create(t, newBoard(namespace, "logs", "pvc://data/runs"), newViewer(namespace, "data"))
	children := map[string]string{"logs": "/tensorboard/" + namespace + "/logs/", "pvcviewer-data": "/pvcviewers/" + namespace + "/data/"}
	var pods []*corev1.Pod

	for _, mode := range []string{"sidecar", "both", "ambient", "neither"} {
		t.Run(mode, func(t *testing.T) {
			settings := []string{"CLUSTER_DOMAIN=example.internal", noWebhooks}
			if mode == "sidecar" {
				settings = append(settings, "ISTIO_HOST=kubeflow.example.test")
			}
			harness.Start(t, boards, harness.Modes[mode], settings...)
			harness.Start(t, viewers, harness.Modes[mode], settings...)

			for child, path := range children {
				harness.Eventually(t, func() error {
					istio, gateway := harness.Exists[istiov1.VirtualService](t, namespace, child), harness.Exists[gatewayv1.HTTPRoute](t, namespace, child)
					return harness.Expect(istio == (mode == "sidecar" || mode == "both") && gateway == (mode == "ambient" || mode == "both"),
						"%s has a VirtualService: %t, and an HTTPRoute: %t", child, istio, gateway)
				})
				switch mode {
				case "sidecar":
					checkVirtualService(t, harness.Await[istiov1.VirtualService](t, namespace, child), path)
				case "neither":
					harness.Fetch(t, path, nil, http.StatusNotFound)
				default:
					if echo := harness.FetchEcho(t, path+"a/b?c=d", nil); echo.URI != "/a/b?c=d" || !strings.HasPrefix(echo.Pod, child) {
						t.Errorf("%s reaches %+v", path, echo)
					}
				}
			}
			harness.Await(t, namespace, "logs", boardReady)
			routed := viewerRouted
			if mode == "neither" {
				routed = viewerHas("RouteReady", "True", "RoutingOff")
			}
			harness.Await(t, namespace, "data", viewerReady, routed, viewerAt(children["pvcviewer-data"]))
			pods = append(pods, harness.ReadyPod(t, namespace, boardLabel, "logs"), harness.ReadyPod(t, namespace, viewerLabel, "data"))
		})
	}
	for i, pod := range pods {
		if pod.UID != pods[i%2].UID {
			t.Errorf("%s gave way to %s", pods[i%2].Name, pod.Name)
		}
	}
}

func checkVirtualService(t *testing.T, service *istiov1.VirtualService, path string) {
	t.Helper()
	rules := service.Spec.GetHttp()
	i := slices.IndexFunc(rules, func(rule *istioapi.HTTPRoute) bool { return rule.GetMatch()[0].GetUri().GetPrefix() != "" })
	if i < 0 {
		t.Fatalf("no rule has a prefix: %v", rules)
	}
	rule := rules[i]
	got := fmt.Sprintln(service.Spec.GetGateways(), service.Spec.GetHosts(), rule.GetMatch()[0].GetUri().GetPrefix(), rule.GetRewrite().GetUri(),
		rule.GetRoute()[0].GetDestination().GetHost(), rule.GetTimeout().AsDuration())
	want := fmt.Sprintln("[kubeflow/kubeflow-gateway] [kubeflow.example.test]", path, "/",
		service.Name+"."+service.Namespace+".svc.example.internal", map[string]string{"logs": "5m0s", "pvcviewer-data": "30s"}[service.Name])
	if got != want {
		t.Errorf("the VirtualService has\n%swant\n%s", got, want)
	}
}

func TestAPendingOrRefusedRouteShowsOnTheObject(t *testing.T) {
	namespace := namespaceWithClaim(t)
	harness.Create(t, &gatewayv1.Gateway{ObjectMeta: named(namespace, "silent"), Spec: gatewayv1.GatewaySpec{
		GatewayClassName: "silent", Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: gatewayv1.HTTPProtocolType}},
	}})
	harness.EditStatus(t, namespace, "silent", func(gateway *gatewayv1.Gateway) {
		gateway.Status.Conditions = []metav1.Condition{{
			Type: "Programmed", Status: metav1.ConditionTrue, Reason: "Programmed", ObservedGeneration: gateway.Generation, LastTransitionTime: metav1.Now(),
		}}
	})
	for _, name := range []string{boards, viewers} {
		harness.Start(t, name, harness.Ambient, "K8S_GATEWAY_NAME=silent", "K8S_GATEWAY_NAMESPACE="+namespace)
	}
	board, viewer := newBoard(namespace, "logs", "s3://bucket"), newViewer(namespace, "data")
	harness.Create(t, board, viewer)
	harness.Await(t, namespace, "logs", boardIs("RoutePending", "Available"))
	harness.Await(t, namespace, "data", viewerUnreachable, viewerHas("RouteReady", "Unknown", "AwaitingGateway"))

	for _, child := range []string{"logs", "pvcviewer-data"} {
		harness.EditStatus(t, namespace, child, func(route *gatewayv1.HTTPRoute) {
			route.Status.Parents = []gatewayv1.RouteParentStatus{{
				ParentRef: route.Spec.ParentRefs[0], ControllerName: "example.test/gateway",
				Conditions: []metav1.Condition{{
					Type: "Accepted", Status: metav1.ConditionFalse, Reason: "NotAllowedByListeners",
					ObservedGeneration: route.Generation, LastTransitionTime: metav1.Now(),
				}},
			}}
		})
	}
	harness.Await(t, namespace, "logs", boardIs("RouteRefused", "Available"))
	harness.Await(t, namespace, "data", viewerUnreachable, viewerHas("RouteReady", "False", "NotAllowedByListeners"))
	harness.AwaitWarning(t, board, "RouteRefused", "NotAllowedByListeners")
	harness.AwaitWarning(t, viewer, "RouteRefused", "NotAllowedByListeners")
}
