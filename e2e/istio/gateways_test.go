//go:build istio

package istio_test

import (
	"context"
	"testing"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const gatewayName = "kubeflow-gateway"

func httpServer(host string) *istioapi.Server {
	return &istioapi.Server{Port: &istioapi.Port{Name: "http", Protocol: "HTTP", Number: 80}, Hosts: []string{host}}
}

// serve gives Kubeflow's gateway other servers until the test ends.
func serve(t *testing.T, servers ...*istioapi.Server) {
	gateway := harness.Edit(t, "kubeflow", gatewayName, func(g *istiov1.Gateway) { g.Spec.Servers = servers })
	t.Cleanup(func() {
		const stock = `{"spec": {"servers": [{"port": {"name": "http", "protocol": "HTTP", "number": 80}, "hosts": ["*"]}]}}`
		harness.Must(t, harness.Cluster.Client.Patch(context.Background(), gateway, client.RawPatch(types.MergePatchType, []byte(stock))))
	})
}

func editParent(t *testing.T, change func(*gatewayv1.GatewaySpec)) {
	harness.Edit(t, "istio-system", gatewayName, func(g *gatewayv1.Gateway) { change(&g.Spec) })
}

// publishedOnBoth returns a Notebook's profile once both of its routes are ready.
func publishedOnBoth(t *testing.T) (*site, profile) {
	s := install(t, "both", "ambient-platform")
	p := newProfile(t, inAmbient, "notebook.yaml")
	p.awaitReadyRoute(t)
	return s, p
}

func (p profile) checkKept(s *site, cause string) {
	s.t.Helper()
	harness.AwaitWarning(s.t, p.awaitReadyRoute(s.t), "RouteLimited", cause)
	s.settleNotebooks()
	if !harness.Exists[istiov1.VirtualService](s.t, string(p), p.virtualService()) {
		s.t.Fatal("the VirtualService is gone")
	}
}

func TestOnHTTPSTheVirtualServiceStays(t *testing.T) {
	const secure = "https://kubeflow.example"
	certificate, key, err := cert.GenerateSelfSignedCertKey("kubeflow.example", nil, nil)
	harness.Must(t, err)
	harness.Must(t, client.IgnoreAlreadyExists(harness.Cluster.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "istio-system", Name: "site"}, Type: corev1.SecretTypeTLS, Data: map[string][]byte{"tls.crt": certificate, "tls.key": key},
	})))
	redirect := httpServer("*")
	redirect.Tls = &istioapi.ServerTLSSettings{HttpsRedirect: true}
	serve(t, redirect, &istioapi.Server{
		Port: &istioapi.Port{Name: "https", Protocol: "HTTPS", Number: 443}, Hosts: []string{"*"},
		Tls: &istioapi.ServerTLSSettings{Mode: istioapi.ServerTLSSettings_SIMPLE, CredentialName: "site"},
	})

	t.Log("The recommended overlay works as it is.")
	s := install(t, "waypoint", "shared-waypoint")
	p := newProfile(t, inAmbient, "notebook.yaml")
	owner := browser(p.owner(), secure+p.pathOf(notebook))
	works := []check{
		owner.reaches(p.pod(t, notebook)), browser("stranger@example.com", secure+p.pathOf(notebook)).isRefused(),
		browser("", secure+"/dex/auth").gets("reach Dex", func(answer xds.Answer) bool { return answer.Port == 5556 }),
	}
	eventually(t, works...)

	t.Log("With VirtualServices off it stays, and follows the Notebook.")
	s.shell("kubectl apply -k kubeflow-routing/config/components/ambient-platform")
	s.use("ambient")
	p.checkKept(s, "no listener that serves the HTTPRoute at https://*:443")
	harness.Edit(t, string(p), "lab", func(n *notebookv1.Notebook) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, "notebooks.kubeflow.org/http-rewrite-uri", "/elsewhere/")
	})
	works = append(works, owner.gets("be rewritten", func(answer xds.Answer) bool { return answer.URI == "/elsewhere/" }))
	eventually(t, works...)

	t.Log("A listener for HTTPS does not help while the Istio Gateway has that port.")
	editParent(t, func(spec *gatewayv1.GatewaySpec) {
		spec.Listeners = append(spec.Listeners, gatewayv1.Listener{
			Name: "https", Protocol: "HTTPS", Port: 443, AllowedRoutes: spec.Listeners[0].AllowedRoutes,
			TLS: &gatewayv1.ListenerTLSConfig{CertificateRefs: []gatewayv1.SecretObjectReference{{Name: "site"}}},
		})
	})
	p.checkKept(s, "one ingress cannot serve both kinds")
	eventually(t, works...)

	t.Log("A new Notebook has no VirtualService, and says that its URL does not work.")
	fresh := newProfile(t, inAmbient, "notebook.yaml")
	harness.AwaitWarning(t, fresh.awaitRoute(t, "False", "HostNotServed"), "RouteRefused", "https://*:443")
	eventually(t, browser(fresh.owner(), secure+fresh.pathOf(notebook)).hasNoRoute())

	t.Log("It is still withdrawn when access control is lost.")
	s.shell("kubectl delete authorizationpolicy waypoint-default-deny --namespace istio-system")
	p.awaitRoute(t, "False", "NoDefaultDeny")
	eventually(t, owner.hasNoRoute())
}

func TestWithAHostNameTheVirtualServiceStaysUntilTheListenerHasItToo(t *testing.T) {
	serve(t, httpServer("kubeflow.example"))
	s, p := publishedOnBoth(t)
	works := browser(p.owner(), siteURL+p.pathOf(notebook)).reaches(p.pod(t, notebook))
	s.use("ambient")
	p.checkKept(s, "no listener that serves the HTTPRoute at http://kubeflow.example:80")
	eventually(t, works)

	editParent(t, func(spec *gatewayv1.GatewaySpec) {
		spec.Listeners[0].Hostname = new(gatewayv1.Hostname("kubeflow.example"))
	})
	harness.AwaitGone[istiov1.VirtualService](t, string(p), p.virtualService())
	syncRoutes(t)
	eventually(t, works)
}

func TestASettingForcesTheVirtualServiceOut(t *testing.T) {
	serve(t, httpServer("kubeflow.example"))
	s, p := publishedOnBoth(t)
	s.extra = []string{"REMOVE_VIRTUAL_SERVICES=true"}
	s.use("ambient")
	eventually(t, browser(p.owner(), siteURL+p.pathOf(notebook)).hasNoRoute())
}

func TestTheVirtualServiceStaysWhileTheGatewayIsNotProgrammed(t *testing.T) {
	s, p := publishedOnBoth(t)
	editParent(t, func(spec *gatewayv1.GatewaySpec) {
		spec.Addresses[0].Value = "no-such-ingress.istio-system.svc.cluster.local"
	})
	harness.Await(t, "istio-system", gatewayName, func(g *gatewayv1.Gateway) error {
		return harness.Expect(meta.IsStatusConditionFalse(g.Status.Conditions, "Programmed"), "it has %v", g.Status.Conditions)
	})
	s.use("ambient")
	harness.AwaitWarning(t, p.awaitRoute(t, "Unknown", "GatewayNotProgrammed"), "RoutePending", "no-such-ingress")
	s.settleNotebooks()
	eventually(t, browser(p.owner(), siteURL+p.pathOf(notebook)).reaches(p.pod(t, notebook)))
}

func TestAGatewayThatWaitsForItsLoadBalancerServes(t *testing.T) {
	s, p := publishedOnBoth(t)
	ingress := harness.Edit(t, "istio-system", "istio-ingressgateway", func(service *corev1.Service) { service.Spec.Type = corev1.ServiceTypeLoadBalancer })
	t.Cleanup(func() {
		harness.Must(t, harness.Cluster.Client.Patch(context.Background(), ingress, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"type": "ClusterIP"}}`))))
	})
	harness.AwaitWarning(t, p.awaitReadyRoute(t), "RouteLimited", "node port")
	s.use("ambient")
	p.checkKept(s, "stays, because")
	if status := p.awaitReadyRoute(t).Status; status.ReadyReplicas != 1 {
		t.Errorf("its status is %+v", status)
	}
}

func TestTheOwnerNamesAGatewayOrWaypointThatCannotServeIt(t *testing.T) {
	s := install(t, "waypoint", "shared-waypoint", "ISTIO_GATEWAY=kubeflow/misspelt")
	p := newProfile(t, inAmbient, "notebook.yaml")
	owner := browser(p.owner(), siteURL+p.pathOf(notebook))
	harness.AwaitWarning(t, p.awaitRoute(t, "False", "GatewayNotFound"), "RouteRefused", "kubeflow/misspelt")
	eventually(t, owner.hasNoRoute())

	serve(t, httpServer("kubeflow/*"))
	s.extra = nil
	s.followDeployments()
	harness.AwaitWarning(t, p.awaitRoute(t, "False", "NoMatchingHost"), "RouteRefused", "kubeflow/"+gatewayName)
	syncRoutes(t)
	eventually(t, owner.hasNoRoute())
	serve(t, httpServer("*"))
	p.awaitReadyRoute(t)
	eventually(t, owner.reaches(p.pod(t, notebook)))

	s.shell("kubectl delete gateways.gateway.networking.k8s.io waypoint --namespace istio-system")
	harness.AwaitWarning(t, p.awaitRoute(t, "Unknown", "WaypointNotReady"), "RoutePending", "istio-system/waypoint")
	eventually(t, owner.isRefused(), browser("stranger@example.com", siteURL+p.pathOf(notebook)).isRefused())
}

// syncRoutes returns once the ingress has every earlier change to a VirtualService, by waiting for a later one.
func syncRoutes(t *testing.T) {
	marker := &istiov1.VirtualService{ObjectMeta: metav1.ObjectMeta{Namespace: "kubeflow", GenerateName: "marker-"}}
	path := "/marker/" + t.Name()
	marker.Spec.Hosts, marker.Spec.Gateways = []string{"*"}, []string{gatewayName}
	marker.Spec.Http = []*istioapi.HTTPRoute{{
		Match:          []*istioapi.HTTPMatchRequest{{Uri: &istioapi.StringMatch{MatchType: &istioapi.StringMatch_Exact{Exact: path}}}},
		DirectResponse: &istioapi.HTTPDirectResponse{Status: 204},
	}}
	harness.Create(t, marker)
	eventually(t, browser("", siteURL+path).gets("meet the marker", func(answer xds.Answer) bool { return answer.Status == 204 }))
	harness.Delete(t, marker)
}
