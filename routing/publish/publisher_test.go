//go:build !unit

package publish_test

import (
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

func TestPublisher(t *testing.T) {
	server := routingtest.Start(t)
	for name, test := range map[string]func(*fixture){
		"the outcome follows the gateway":        outcomeFollowsGateway,
		"the old back end waits for the new":     oldBackEndWaits,
		"an invalid route leaves the last one":   invalidRouteLeavesLast,
		"a foreign route is left alone":          foreignRouteIsLeftAlone,
		"an ownerless twin is adopted":           ownerlessTwinIsAdopted,
		"someone's near twin is left alone":      nearTwinIsLeftAlone,
		"an earlier controller's route is taken": earlierRouteIsTakenOver,
		"a companion's routes are left alone":    companionIsLeftAlone,
		"a restored route keeps its headers":     restoredRouteKeepsItsHeaders,
		"a restored route is withdrawn":          restoredRouteIsWithdrawn,
		"a protected route is not taken over":    protectedRouteStays,
		"a repair logs its fields":               repairIsLogged,
		"the gauge of routes follows owners":     gaugeFollowsOwners,
		"the example works":                      exampleWorks,

		"an owner's routes come and go":           routesComeAndGo,
		"a renamed route waits for its successor": renamedRouteWaitsForItsSuccessor,
		"a restored, unwanted route goes":         restoredRouteThatIsNotWantedGoes,
		"a named publisher marks an older route":  namedPublisherMarksARouteOfFormat1,
		"a limited manager finds a moved route":   limitedManagerFindsTheFormerNamespace,
		"competing VirtualServices are refused":   competingVirtualServicesAreRefused,
		"named publishers keep apart":             namedPublishersKeepApart,
		"misuse is an error":                      misuseIsAnError,
		"a route moves between namespaces":        routeMovesBetweenNamespaces,
		"a remote route goes with its owner":      remoteRouteGoesWithItsOwner,
		"a mark in a tenant's namespace is void":  tenantsMarkClaimsNothing,
		"a stray gets no grant, and is replaced":  strayIsNeverGrantedAndGoesOnceReplaced,
		"a stray goes with its back end":          strayGoesWithItsBackEnd,
		"a stray that is too large to cache goes": largeStrayGoesToo,
		"central routes cost one read each":       centralRoutesCostOneReadEach,
		"a stray grant goes only with its owner":  strayGrantGoesOnlyWithItsOwner,
		"grants follow the back ends":             grantsFollowBackEnds,
		"an owner may be cluster-scoped":          ownerMayBeClusterScoped,
		"the fake answers as the publisher does":  fakeAnswersAsThePublisher,
		"a controller's own route is overwritten": ownRouteIsOverwritten,
		"a central route is taken over":           centralRouteIsTakenOver,
		"a lost Role affects only its namespace":  lostRoleAffectsOnlyItsNamespace,
		"a client is enough for a test":           clientIsEnough,
		"an HTTPRoute needs a Gateway":            httpRouteWithoutAGatewayReplacesNothing,
		"only given owners are requeued":          onlyOwnersThatWereGivenAreRequeued,

		"a header removal protects a route":          onEachBackEnd(headerRemovalProtectsARoute),
		"a header that stays removed is taken over":  onEachBackEnd(settingThatRemovesTheTokenAllowsATakeover),
		"a route that is kept loses the header":      onEachBackEnd(keptRouteLosesTheToken),
		"a VirtualService waits for every address":   onSite(virtualServiceWaitsForEveryAddress),
		"a VirtualService waits for the Gateway":     onSite(virtualServiceWaitsForTheGateway),
		"a dropped VirtualService does not wait":     onSite(droppedVirtualServiceDoesNotWait),
		"a renamed VirtualService waits too":         onSite(renamedVirtualServiceWaits),
		"a split VirtualService keeps every path":    onSite(splitVirtualServiceKeepsEveryPath),
		"a moved VirtualService follows the route":   onSite(movedVirtualServiceFollowsWhileItWaits),
		"a Gateway without an address still serves":  onSite(gatewayWithoutAnAddressStillServes),
		"any object may serve the route":             onSite(routeIsServedWhileAnyOfItsObjectsIs),
		"unfit gateways are named":                   onSite(unfitGatewaysAreNamed),
		"forbidden gateways change nothing":          onSite(forbiddenGatewaysChangeNothing),
		"features follow the class unless set":       onSite(featuresFollowTheClassUnlessSet),
		"a class without redirects gets a route":     onSite(classWithoutRedirectsStillGetsARoute),
		"a route that blocks the Gateway is removed": onSite(routeThatBlocksTheGatewayIsRemoved),
		"a gateway may name its only listener":       onSite(gatewayMayNameItsOnlyListener),
		"a partly invalid route is refused":          onSite(partlyInvalidRouteIsRefused),
	} {
		t.Run(name, func(t *testing.T) { test(newFixture(t, server)) })
	}
}

type fixture struct {
	*testing.T
	manager ctrl.Manager
	client  client.Client
	owner   *corev1.ConfigMap
	route   routing.Route
	key     client.ObjectKey
}

func newFixture(t *testing.T, server *rest.Config) *fixture {
	f := &fixture{T: t, route: routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab/", Service: "lab", Port: 80}}}}
	f.manager, f.client = testbed.Manager(t, server)
	f.owner = testbed.Owner(t, f.client)
	f.key = client.ObjectKeyFromObject(f.owner)
	return f
}

func (f *fixture) publisher(istio, gatewayAPI bool, options ...publish.Option) *publish.Publisher {
	settings := routing.DefaultSettings()
	settings.UseIstio, settings.UseGatewayAPI = istio, gatewayAPI
	return f.publisherWith(settings, options...)
}

func (f *fixture) publishUntil(publisher *publish.Publisher, state publish.State, reason string) (outcome publish.Outcome) {
	f.Helper()
	testbed.Until(f, "the route is "+string(state)+" for "+reason, func() bool {
		var err error
		outcome, err = publisher.Publish(f.Context(), f.owner, f.route)
		testbed.Must(f, err)
		return outcome.State == state && outcome.Reason == reason && outcome.Message != ""
	})
	return outcome
}

func (f *fixture) checkCounts(virtualServices, httpRoutes int) {
	f.Helper()
	var services istiov1.VirtualServiceList
	var routes gatewayv1.HTTPRouteList
	testbed.Must(f, f.client.List(f.Context(), &services, client.InNamespace(f.owner.Namespace)))
	testbed.Must(f, f.client.List(f.Context(), &routes, client.InNamespace(f.owner.Namespace)))
	if len(services.Items) != virtualServices || len(routes.Items) != httpRoutes {
		f.Errorf("there are %d VirtualServices and %d HTTPRoutes", len(services.Items), len(routes.Items))
	}
}

// gatewaySays writes the status of a gateway that serves the route, as changed by edit.
func (f *fixture) gatewaySays(edit func(*gatewayv1.RouteStatus)) {
	f.Helper()
	route := &gatewayv1.HTTPRoute{}
	testbed.Must(f, f.client.Get(f.Context(), f.key, route))
	route.Status.Parents = []gatewayv1.RouteParentStatus{{ParentRef: route.Spec.ParentRefs[0], ControllerName: "example.test/gateway"}}
	for _, kind := range []string{"Accepted", "ResolvedRefs"} {
		meta.SetStatusCondition(&route.Status.Parents[0].Conditions,
			metav1.Condition{Type: kind, Reason: kind, Status: metav1.ConditionTrue, ObservedGeneration: route.Generation})
	}
	edit(&route.Status.RouteStatus)
	testbed.Must(f, f.client.Status().Update(f.Context(), route))
}

func objects(index int, reason string) func(*gatewayv1.RouteStatus) {
	return func(status *gatewayv1.RouteStatus) {
		condition := &status.Parents[0].Conditions[index]
		condition.Status, condition.Reason = metav1.ConditionFalse, reason
	}
}

func outcomeFollowsGateway(f *fixture) {
	publisher := f.publisher(true, true)
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	f.gatewaySays(objects(0, "NotAllowedByListeners"))
	if condition := f.publishUntil(publisher, publish.Refused, "NotAllowedByListeners").Condition(f.owner); condition.Type != "RouteReady" || condition.Status != metav1.ConditionFalse {
		f.Errorf("the condition is %+v", condition)
	}
	f.gatewaySays(func(status *gatewayv1.RouteStatus) { status.Parents[0].ParentRef.Name = "another-gateway" })
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	f.gatewaySays(objects(1, "BackendNotFound"))
	f.publishUntil(publisher, publish.Refused, "BackendNotFound")
	f.gatewaySays(objects(0, "Pending"))
	f.publishUntil(publisher, publish.Pending, "Pending")

	f.gatewaySays(func(status *gatewayv1.RouteStatus) {
		status.Parents = append(status.Parents, *status.Parents[0].DeepCopy())
		status.Parents[0].ControllerName = "example.test/of-another-class"
		objects(0, "NoMatchingParent")(status)
	})
	f.publishUntil(publisher, publish.Ready, "Published")

	f.route.Rules[0].Port = 81
	if outcome, err := publisher.Publish(f.Context(), f.owner, f.route); err != nil || outcome.State != publish.Pending {
		f.Errorf("the verdict on an older generation gives %+v, %v", outcome, err)
	}
	testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
	f.checkCounts(0, 0)
}

func oldBackEndWaits(f *fixture) {
	f.publishUntil(f.publisher(true, false), publish.Ready, "Published")
	ambient := f.publisher(false, true)
	f.publishUntil(ambient, publish.Pending, "AwaitingGateway")
	f.gatewaySays(objects(1, "BackendNotFound"))
	testbed.Must(f, testbed.Equal("objects", f.publishUntil(ambient, publish.Refused, "BackendNotFound").Objects,
		[]corev1.ObjectReference{{Kind: "HTTPRoute", Name: "lab"}, {Kind: "VirtualService", Name: "lab"}}))
	testbed.Must(f, testbed.Equal("superseded", f.publishUntil(ambient, publish.Refused, "BackendNotFound").Superseded, []corev1.ObjectReference{{Kind: "VirtualService", Name: "lab"}}))
	f.checkCounts(1, 1)
	testbed.Must(f, routingtest.AcceptHTTPRoute(f.Context(), f.client, f.key))
	testbed.Must(f, testbed.Equal("objects", f.publishUntil(ambient, publish.Ready, "Published").Objects, []corev1.ObjectReference{{Kind: "HTTPRoute", Name: "lab"}}))
	f.checkCounts(0, 1)
	f.publishUntil(f.publisher(false, false), publish.Ready, "RoutingOff")
	f.checkCounts(0, 0)
}

func invalidRouteLeavesLast(f *fixture) {
	publisher := f.publisher(true, false)
	f.publishUntil(publisher, publish.Ready, "Published")
	f.route.Rules[0].Prefix = "lab"
	if outcome := f.publishUntil(publisher, publish.Refused, "InvalidRoute"); !strings.Contains(outcome.Message, "rules[0].prefix") {
		f.Errorf("the message is %q", outcome.Message)
	}
	f.checkCounts(1, 0)
}

// store creates the fixture's route as a VirtualService with the given metadata.
func (f *fixture) store(metadata metav1.ObjectMeta, service string) *istiov1.VirtualService {
	route := routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab/", Service: service, Port: 80}}}
	stored, err := routing.BuildVirtualService(f.owner.Namespace, route, routing.DefaultSettings())
	testbed.Must(f, err)
	stored.ObjectMeta = metadata
	testbed.Must(f, f.client.Create(f.Context(), stored))
	return stored
}

func foreignRouteIsLeftAlone(f *fixture) {
	foreign := f.store(metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "lab"}, "theirs")
	publisher := f.publisher(true, false)
	if outcome := f.publishUntil(publisher, publish.Ready, "Published"); len(outcome.Notices) != 1 {
		f.Errorf("the taken name is not noticed: %+v", outcome)
	}
	f.checkCounts(2, 0)
	testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
	after := &istiov1.VirtualService{}
	if testbed.Must(f, f.client.Get(f.Context(), f.key, after)); after.ResourceVersion != foreign.ResourceVersion {
		f.Error("the foreign route was changed")
	}
}

func ownerlessTwinIsAdopted(f *fixture) {
	twin := f.store(metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "lab"}, "lab")
	f.publishUntil(f.publisher(true, false), publish.Ready, "Published")
	if testbed.Must(f, f.client.Get(f.Context(), f.key, twin)); !metav1.IsControlledBy(twin, f.owner) {
		f.Error("it has no owner")
	}
	f.checkCounts(1, 0)
}

func nearTwinIsLeftAlone(f *fixture) {
	for _, change := range []func(*istiov1.VirtualService){
		func(theirs *istiov1.VirtualService) { theirs.Spec.Hosts = []string{"lab.example.test"} },
		func(theirs *istiov1.VirtualService) {
			theirs.Annotations = map[string]string{"meta.helm.sh/release-name": "lab"}
		},
	} {
		f.owner = testbed.Owner(f, f.client)
		theirs := f.store(metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "lab"}, "lab")
		change(theirs)
		testbed.Must(f, f.client.Update(f.Context(), theirs))
		f.publishUntil(f.publisher(true, false), publish.Ready, "Published")
		f.checkCounts(2, 0)
		f.checkUnchanged(theirs)
	}
}

func exampleWorks(f *fixture) {
	publisher, err := publish.New(f.manager, &corev1.Service{}, routing.DefaultSettings())
	testbed.Must(f, err)
	testbed.Must(f, ctrl.NewControllerManagedBy(f.manager).For(&corev1.Service{}).WatchesRawSource(publisher).
		Complete(reconcile.AsReconciler(f.manager.GetClient(), serviceReconciler{f.manager, publisher})))
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "lab", Labels: map[string]string{"example.com/expose": "true"}},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}
	testbed.Must(f, f.client.Create(f.Context(), service))
	testbed.Until(f, "the Service reports its route", func() bool {
		return f.client.Get(f.Context(), f.key, service) == nil && meta.IsStatusConditionTrue(service.Status.Conditions, "RouteReady")
	})
	f.checkCounts(1, 0)
}
