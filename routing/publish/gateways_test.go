//go:build !unit

package publish_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

const (
	httpListener  = "{name: http, protocol: HTTP, port: 80}"
	httpServer    = `{port: {name: http, protocol: HTTP, number: 80}, hosts: ["*"]}`
	httpsServer   = `{port: {name: https, protocol: HTTPS, number: 443}, hosts: ["*"], tls: {mode: SIMPLE, credentialName: site}}`
	httpsListener = `{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: site}]}, allowedRoutes: {namespaces: %s}}`
)

// site is a fixture with a gateway of each kind, and a class, that no other test uses.
type site struct {
	*fixture
	settings routing.Settings
	istio    *istiov1.Gateway
	parent   *gatewayv1.Gateway
}

func onSite(test func(*site)) func(*fixture) {
	return func(f *fixture) {
		own := metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "front"}
		s := &site{fixture: f, settings: routing.DefaultSettings(), istio: &istiov1.Gateway{ObjectMeta: own}, parent: &gatewayv1.Gateway{ObjectMeta: own}}
		s.settings.UseGatewayAPI, s.settings.IstioGateways = true, []string{own.Namespace + "/front"}
		s.settings.GatewayNamespace, s.settings.GatewayName = own.Namespace, own.Name
		testbed.Must(f, routingtest.CreateGateways(f.Context(), f.manager.GetConfig(), s.settings))
		s.patch(s.parent, "spec: {gatewayClassName: %s}", own.Namespace)
		s.programmed(metav1.ConditionTrue)
		test(s)
	}
}

func (s *site) patch(object client.Object, format string, args ...any) {
	s.Helper()
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	testbed.Must(s, err)
	testbed.Must(s, s.client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

func (s *site) programmed(status metav1.ConditionStatus) {
	meta.SetStatusCondition(&s.parent.Status.Conditions,
		metav1.Condition{Type: "Programmed", Status: status, Reason: "Tested", Message: "as told", ObservedGeneration: s.parent.Generation})
	testbed.Must(s, s.client.Status().Update(s.Context(), s.parent))
}

func (s *site) start(istio, gatewayAPI bool) *publish.Publisher {
	s.settings.UseIstio, s.settings.UseGatewayAPI = istio, gatewayAPI
	return s.publisherWith(s.settings)
}

// await publishes, with a gateway that accepts every HTTPRoute, until the outcome is as in
// "Ready/Published" and its message has the text.
func (s *site) await(publisher *publish.Publisher, want, text string) (outcome publish.Outcome) {
	s.Helper()
	testbed.Eventually(s, func() (err error) {
		if outcome, err = publisher.Publish(s.Context(), s.owner, s.route); err != nil {
			return err
		}
		if string(outcome.State)+"/"+outcome.Reason == want && strings.Contains(outcome.Message, text) {
			return nil
		}
		if outcome.Reason == "AwaitingGateway" {
			testbed.Must(s, routingtest.AcceptHTTPRoute(s.Context(), s.client, s.key))
		}
		return fmt.Errorf("the outcome is %+v, not %s with %q", outcome, want, text)
	})
	return outcome
}

func (s *site) awaitRemoval(publisher *publish.Publisher) {
	s.Helper()
	testbed.Until(s, "nothing is missing", func() bool { return len(s.await(publisher, "Ready/Published", "").Warnings) == 0 })
	s.checkCounts(0, 1)
}

func (s *site) httpRoute() *gatewayv1.HTTPRoute {
	route := &gatewayv1.HTTPRoute{}
	testbed.Must(s, s.client.Get(s.Context(), s.key, route))
	return route
}

func virtualServiceWaitsForEveryAddress(s *site) {
	s.patch(s.istio, "spec: {servers: [%s, %s]}", httpServer, httpsServer)
	s.await(s.start(true, false), "Ready/Published", "")
	s.settings.IstioGateways = nil
	publisher := s.start(false, true)
	stays := func(cause string) {
		s.Helper()
		outcome := s.await(publisher, "Ready/Published", cause)
		testbed.Must(s, testbed.Equal("objects", outcome.Objects, []corev1.ObjectReference{{Kind: "HTTPRoute", Name: "lab"}, {Kind: "VirtualService", Name: "lab"}}))
		s.checkCounts(1, 1)
	}
	stays("no listener that serves the HTTPRoute at https://*:443")

	s.route.Rules[0].Port = 81
	stays("https://*:443")
	kept := &istiov1.VirtualService{}
	testbed.Must(s, s.client.Get(s.Context(), s.key, kept))
	if text := kept.Spec.String(); !strings.Contains(text, "number:81") || !strings.Contains(text, "/front") {
		s.Errorf("the VirtualService should follow the route and keep its gateway, and has %s", text)
	}

	s.Log("A listener counts only if it admits the namespace, and the Gateway has reported on it.")
	s.patch(s.parent, "spec: {listeners: [%s]}", "{name: other, protocol: HTTP, port: 81}, "+fmt.Sprintf(httpsListener, "{from: Selector, selector: {matchLabels: {open: a}}}"))
	s.programmed(metav1.ConditionTrue)
	stays("http://*:80, and Gateway " + s.key.Namespace + "/front has no listener that serves the HTTPRoute at https://*:443")
	s.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.key.Namespace}}, "metadata: {labels: {open: a}}")
	stays("http://*:80. Set")
	s.patch(s.parent, "spec: {listeners: [%s, %s]}", httpListener, fmt.Sprintf(httpsListener, "{from: All}"))
	stays("has not reported on its latest change")
	s.programmed(metav1.ConditionTrue)
	s.awaitRemoval(publisher)
}

func droppedVirtualServiceDoesNotWait(s *site) {
	s.patch(s.istio, "spec: {servers: [%s, %s]}", httpServer, httpsServer)
	s.publishAll(s.start(true, false), s.owner, "Ready/Published", s.route, routeTo("admin"))
	s.await(s.start(false, true), "Ready/Published", "stays")
	s.checkHolds(s.owner.Namespace, "HTTPRoute/lab", "VirtualService/lab")
}

func renamedVirtualServiceWaits(s *site) {
	s.patch(s.istio, "spec: {servers: [%s, %s]}", httpServer, httpsServer)
	admin := routeTo("admin")
	s.publishAll(s.start(true, false), s.owner, "Ready/Published", s.route, admin)
	admin.Name = "console"
	s.settings.IstioGateways = nil
	s.publishAll(s.start(false, true), s.owner, "Ready/Published", s.route, admin)
	s.checkHolds(s.owner.Namespace, "HTTPRoute/console", "HTTPRoute/lab", "VirtualService/admin", "VirtualService/lab")
}

func splitVirtualServiceKeepsEveryPath(s *site) {
	s.patch(s.istio, "spec: {servers: [%s, %s]}", httpServer, httpsServer)
	first, second := routeTo("first"), routeTo("second")
	s.route.Rules = []routing.Rule{first.Rules[0], second.Rules[0]}
	s.await(s.start(true, false), "Ready/Published", "")
	s.settings.RemoveAuthorization = true
	s.publishAll(s.start(false, true), s.owner, "Ready/Published", first, second)
	kept := &istiov1.VirtualService{}
	testbed.Must(s, s.client.Get(s.Context(), s.key, kept))
	if text := kept.Spec.String(); !strings.Contains(text, "/first/") || !strings.Contains(text, "/second/") || !strings.Contains(text, "authorization") {
		s.Errorf("the VirtualService should keep both paths and remove the token, and has %s", text)
	}
}

func movedVirtualServiceFollowsWhileItWaits(s *site) {
	former := s.otherNamespace()
	s.patch(s.istio, "spec: {servers: [%s, %s]}", httpServer, strings.Replace(httpsServer, `"*"`, `"`+former+`/*"`, 1))
	s.settings.UseIstio, s.settings.UseGatewayAPI, s.route.Namespace = true, false, former
	s.await(s.publisherWith(s.settings, publish.WithNamespaces(former)), "Ready/Published", "")

	s.settings.UseIstio, s.settings.UseGatewayAPI, s.route.Namespace = false, true, ""
	s.route.Rules[0].Port = 81
	s.await(s.publisherWith(s.settings, publish.WithNamespaces(former)), "Ready/Published", "stays")
	kept, _ := s.stored(former)["VirtualService/"+s.owner.Namespace+".lab"].(*istiov1.VirtualService)
	testbed.Must(s, testbed.Equal("port", kept.Spec.Http[0].Route[0].Destination.Port.Number, 81))
}

func virtualServiceWaitsForTheGateway(s *site) {
	s.await(s.start(true, false), "Ready/Published", "")
	s.programmed(metav1.ConditionFalse)
	publisher := s.start(false, true)
	s.await(publisher, "Pending/GatewayNotProgrammed", "Programmed=False (Tested): as told")
	s.checkCounts(1, 1)
	s.programmed(metav1.ConditionTrue)
	s.awaitRemoval(publisher)
}

func gatewayWithoutAnAddressStillServes(s *site) {
	lacks := func(message string) {
		meta.SetStatusCondition(&s.parent.Status.Conditions,
			metav1.Condition{Type: "Programmed", Status: metav1.ConditionFalse, Reason: "AddressNotAssigned", Message: message, ObservedGeneration: s.parent.Generation})
		testbed.Must(s, s.client.Status().Update(s.Context(), s.parent))
	}
	s.await(s.start(true, false), "Ready/Published", "")
	lacks(`Assigned to service(s) a:80, but failed to assign to all requested addresses: address pending for hostname "a"`)
	publisher := s.start(false, true)
	outcome := s.await(publisher, "Ready/Published", "VirtualService lab stays")
	if len(outcome.Warnings) != 2 || !strings.Contains(outcome.Warnings[0], "node port") || outcome.Served != metav1.ConditionTrue {
		s.Errorf("the outcome is %+v", outcome)
	}
	s.checkCounts(1, 1)
	s.checkInspected(metav1.ConditionTrue)

	lacks(`Failed to assign to any requested addresses: no instances found for hostname "a"`)
	s.await(publisher, "Pending/GatewayNotProgrammed", "no instances")
	s.checkInspected(metav1.ConditionFalse)
	s.programmed(metav1.ConditionTrue)
	s.awaitRemoval(publisher)
}

func (s *site) checkInspected(want metav1.ConditionStatus) {
	s.Helper()
	var served []metav1.ConditionStatus
	publish.Inspect(s.Context(), s.client, s.httpRoute(), func(_ client.ObjectKey, outcome publish.Outcome, _ []string, _ []int, _ error) {
		served = append(served, outcome.Served)
	})
	testbed.Must(s, testbed.Equal("served", served, []metav1.ConditionStatus{want}))
}

func routeIsServedWhileAnyOfItsObjectsIs(s *site) {
	publisher := s.start(true, true)
	isServed := func(outcome string, want metav1.ConditionStatus) {
		s.Helper()
		testbed.Eventually(s, func() error { return testbed.Equal("served", s.await(publisher, outcome, "").Served, want) })
	}
	isServed("Ready/Published", metav1.ConditionTrue)
	testbed.Must(s, s.client.Delete(s.Context(), s.istio))
	isServed("Refused/GatewayNotFound", metav1.ConditionTrue)

	s.Log("An earlier object counts while the route is invalid, but only as long as a listener works.")
	prefix := s.route.Rules[0].Prefix
	s.route.Rules[0].Prefix = "no slash"
	isServed("Refused/InvalidRoute", metav1.ConditionTrue)
	s.parent.Status.Listeners = []gatewayv1.ListenerStatus{{Name: "http", SupportedKinds: []gatewayv1.RouteGroupKind{}}}
	meta.SetStatusCondition(&s.parent.Status.Listeners[0].Conditions, metav1.Condition{Type: "Programmed", Status: metav1.ConditionFalse, Reason: "Invalid"})
	s.programmed(metav1.ConditionTrue)
	isServed("Refused/InvalidRoute", metav1.ConditionFalse)

	s.Log("The acceptance that a deleted Gateway leaves behind proves nothing.")
	s.route.Rules[0].Prefix = prefix
	testbed.Must(s, s.client.Delete(s.Context(), s.parent))
	publisher = s.start(false, true)
	isServed("Refused/GatewayNotFound", metav1.ConditionFalse)
	s.checkInspected(metav1.ConditionFalse)
}

func unfitGatewaysAreNamed(s *site) {
	s.settings.IstioGateways = append(s.settings.IstioGateways, "kubeflow/misspelt")
	publisher := s.start(true, false)
	if outcome := s.await(publisher, "Ready/Published", "kubeflow/misspelt, which does not exist"); len(outcome.Warnings) != 1 {
		s.Errorf("one gateway of two is missing, and the warnings are %q", outcome.Warnings)
	}
	s.patch(s.istio, `spec: {servers: [{port: {name: http, protocol: HTTP, number: 80}, hosts: ["other/*"]}]}`)
	s.await(publisher, "Refused/NoMatchingHost", "/front has no HTTP or HTTPS server")
	testbed.Must(s, s.client.Delete(s.Context(), s.istio))
	s.await(publisher, "Refused/GatewayNotFound", "/front, which does not exist")
	s.checkCounts(1, 0)

	s.settings.GatewayName = "misspelt"
	s.await(s.start(false, true), "Pending/AwaitingGateway", "does not exist; see K8S_GATEWAY_NAME")
}

func forbiddenGatewaysChangeNothing(s *site) {
	refusing := &testbed.Process{}
	refusing.Fail("GET .*/(gateways|gatewayclasses)$", http.StatusForbidden)
	s.manager, _ = testbed.Manager(s, refusing.Config(s.manager.GetConfig()))
	testbed.Must(s, s.client.Delete(s.Context(), s.istio))
	s.programmed(metav1.ConditionFalse)
	s.await(s.start(true, false), "Ready/Published", "is stored")
	s.awaitRemoval(s.start(false, true))
}

func featuresFollowTheClassUnlessSet(s *site) {
	s.route.Rules[0].Timeout = time.Minute
	publisher := s.start(false, true)
	hasTimeout := func() bool { return s.httpRoute().Spec.Rules[1].Timeouts != nil }
	if outcome := s.await(publisher, "Ready/Published", ""); len(outcome.Warnings) > 0 || !hasTimeout() {
		s.Errorf("without a class, the timeout should be written: %+v", outcome)
	}

	class := &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: s.key.Namespace}, Spec: gatewayv1.GatewayClassSpec{ControllerName: "example.test/gateway"}}
	testbed.Must(s, s.client.Create(s.Context(), class))
	class.Status.SupportedFeatures = []gatewayv1.SupportedFeature{{Name: "HTTPRoute"}, {Name: "HTTPRoutePathRedirect"}}
	testbed.Must(s, s.client.Status().Update(s.Context(), class))
	if outcome := s.await(publisher, "Ready/Published", "timeout is not written"); len(outcome.Warnings) != 1 || hasTimeout() {
		s.Errorf("the timeout should be left out, with a warning: %+v", outcome)
	}
	s.route.Rules[0].Timeout = 0
	testbed.Must(s, testbed.Equal("warnings without a timeout", s.await(publisher, "Ready/Published", "").Warnings, []string{}))
	s.route.Rules[0].Rewrite = "/"
	s.await(publisher, "Refused/InvalidRoute", "rules[0].rewrite: Forbidden: it needs HTTPRoutePathRewrite")
	s.checkCounts(0, 1)

	s.settings.GatewayFeatures = map[string]bool{"HTTPRoutePathRewrite": true}
	if s.await(s.start(false, true), "Ready/Published", ""); hasTimeout() {
		s.Error("the class should still decide what the setting leaves open")
	}
}

func classWithoutRedirectsStillGetsARoute(s *site) {
	publisher := s.start(false, true)
	testbed.Must(s, testbed.Equal("warnings without a class", s.await(publisher, "Ready/Published", "").Warnings, []string{}))

	class := &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: s.key.Namespace}, Spec: gatewayv1.GatewayClassSpec{ControllerName: "example.test/gateway"}}
	testbed.Must(s, s.client.Create(s.Context(), class))
	class.Status.SupportedFeatures = []gatewayv1.SupportedFeature{{Name: "HTTPRoute"}}
	testbed.Must(s, s.client.Status().Update(s.Context(), class))
	outcome := s.await(publisher, "Ready/Published", "lacks HTTPRoutePathRedirect")
	if rules := s.httpRoute().Spec.Rules; len(outcome.Warnings) != 1 || len(rules) != 1 || len(rules[0].BackendRefs) != 1 {
		s.Errorf("want one warning and only the rule that forwards, got %q and %+v", outcome.Warnings, rules)
	}
	s.route.Rules[0].ForwardBarePath = true
	testbed.Must(s, testbed.Equal("warnings if no redirect is wanted", s.await(publisher, "Ready/Published", "").Warnings, []string{}))
}

func routeThatBlocksTheGatewayIsRemoved(s *site) {
	s.route.Rules[0].Headers.Set = map[string]string{"X-RStudio-Root-Path": "/lab/"}
	s.await(s.start(true, true), "Ready/Published", "")
	s.settings.GatewayFeatures = map[string]bool{"RequestHeaderModifier": false}
	s.await(s.start(true, true), "Refused/InvalidRoute", "rules[0].headers: Forbidden: it needs RequestHeaderModifier")
	s.checkCounts(1, 0)
}

func gatewayMayNameItsOnlyListener(s *site) {
	namesListener := func(status *gatewayv1.RouteStatus) {
		status.Parents[0].ParentRef.SectionName = ptr.To(gatewayv1.SectionName("http"))
		status.Parents[0].Conditions[0].Reason, status.Parents[0].Conditions[0].Message = "UnsupportedField", "timeouts are ignored"
	}
	publisher := s.start(false, true)
	s.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	s.gatewaySays(namesListener)
	if outcome := s.publishUntil(publisher, publish.Ready, "Published"); !strings.Contains(outcome.Message, "(UnsupportedField). timeouts are ignored") {
		s.Errorf("the gateway's remark is not in %q", outcome.Message)
	}

	s.settings.GatewaySection = "other"
	s.publishUntil(s.start(false, true), publish.Pending, "AwaitingGateway")
	s.gatewaySays(namesListener)
	s.publishUntil(s.start(false, true), publish.Pending, "AwaitingGateway")
}

func partlyInvalidRouteIsRefused(s *site) {
	publisher := s.start(false, true)
	s.await(publisher, "Ready/Published", "")
	// The second gateway falls back on the last good route, and reports Accepted for that.
	for behind, reason := range []string{"UnsupportedValue", "FellBack"} {
		s.gatewaySays(func(status *gatewayv1.RouteStatus) {
			conditions := &status.Parents[0].Conditions
			meta.SetStatusCondition(conditions, metav1.Condition{
				Type: "PartiallyInvalid", Status: metav1.ConditionTrue, Reason: reason, Message: "Dropped Rule 1", ObservedGeneration: (*conditions)[0].ObservedGeneration,
			})
			(*conditions)[0].ObservedGeneration -= int64(behind)
		})
		if outcome := s.publishUntil(publisher, publish.Refused, reason); !strings.Contains(outcome.Message, "Dropped Rule 1") {
			s.Errorf("the gateway's message is not in %q", outcome.Message)
		}
	}
}
