//go:build !unit

package publish_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func (f *fixture) otherNamespace() string { return testbed.Owner(f, f.client).Namespace }

func centralIn(namespace string) routing.Settings {
	settings := routing.DefaultSettings()
	settings.UseIstio, settings.UseGatewayAPI, settings.HTTPRouteNamespace = false, true, namespace
	return settings
}

func routeMovesBetweenNamespaces(f *fixture) {
	home, first, second := f.owner.Namespace, f.otherNamespace(), f.otherNamespace()
	central := "HTTPRoute/" + home + ".lab"
	f.publishAll(f.publisherWith(centralIn("")), f.owner, "Ready/Published", f.route)

	publisher := f.publisherWith(centralIn(first))
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	f.checkHolds(home, "HTTPRoute/lab", "ReferenceGrant/lab.from."+first)
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(home, "ReferenceGrant/lab.from."+first)
	f.checkHolds(first, central)
	grant := &gatewayv1beta1.ReferenceGrant{}
	testbed.Must(f, f.client.Get(f.Context(), client.ObjectKey{Namespace: home, Name: "lab.from." + first}, grant))
	testbed.Must(f, testbed.Equal("the grant", fmt.Sprint(grant.Spec.From, len(grant.Spec.To), " ", grant.Spec.To[0].Kind, " ", *grant.Spec.To[0].Name, " ", metav1.IsControlledBy(grant, f.owner)),
		"[{gateway.networking.k8s.io HTTPRoute "+first+"}] 1 Service lab true"))

	before := f.versions(home, first)
	f.publishAll(f.publisherWith(centralIn(first)), f.owner, "Ready/Published", f.route)
	testbed.Must(f, testbed.Equal("after a restart", f.versions(home, first), before))

	publisher = f.publisherWith(centralIn(second))
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	f.route.Rules[0].Port = 81
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	serving, _ := f.stored(first)[central].(*gatewayv1.HTTPRoute)
	testbed.Must(f, testbed.Equal("the port of the route that still serves", *serving.Spec.Rules[1].BackendRefs[0].Port, 81))
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(first)
	f.publishUntilHolds(publisher, home, "ReferenceGrant/lab.from."+second)

	publisher = f.publisherWith(centralIn(""))
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(second)
	// A gateway may not have seen the route go yet.
	f.checkHolds(home, "HTTPRoute/lab", "ReferenceGrant/lab.from."+second)
	f.publishUntilHolds(publisher, home, "HTTPRoute/lab")

	f.publishAll(f.publisherWith(centralIn(first)), f.owner, "Ready/Published", f.route)
	publisher = f.publisherWith(routing.DefaultSettings())
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(first)
	f.checkHolds(home, "ReferenceGrant/lab.from."+first, "VirtualService/lab")
	f.publishUntilHolds(publisher, home, "VirtualService/lab")
}

func (f *fixture) publishUntilHolds(publisher *publish.Publisher, namespace string, want ...string) {
	f.Helper()
	testbed.Eventually(f, func() error {
		f.publishAll(publisher, f.owner, "Ready/Published", f.route)
		return f.holds(namespace, want...)
	})
}

func limitedManagerFindsTheFormerNamespace(f *fixture) {
	central := f.otherNamespace()
	f.publishAll(f.publisherWith(centralIn(central)), f.owner, "Ready/Published", f.route)
	f.manager, _ = testbed.Manager(f, f.manager.GetConfig(), f.owner.Namespace)
	publisher := f.publisherWith(centralIn(""))
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	f.checkHolds(f.owner.Namespace, "HTTPRoute/lab", "ReferenceGrant/lab.from."+central)
	f.publishUntilHolds(publisher, f.owner.Namespace, "HTTPRoute/lab")
	f.checkHolds(central)
}

func remoteRouteGoesWithItsOwner(f *fixture) {
	central := f.otherNamespace()
	stays, goes, wasGone := f.owner, testbed.Owner(f, f.client), testbed.Owner(f, f.client)
	publisher := f.publisherWith(centralIn(central))
	for _, owner := range []client.Object{stays, goes, wasGone} {
		f.publishAll(publisher, owner, "Ready/Published", f.route)
	}
	nameOf := func(owner client.Object) string { return "HTTPRoute/" + owner.GetNamespace() + ".lab" }
	left, kept := f.stored(central)[nameOf(wasGone)], f.stored(central)[nameOf(stays)]
	copied := f.copyOf(f.stored(central)[nameOf(goes)], central, "a-copy")
	testbed.Must(f, f.client.Delete(f.Context(), goes))
	testbed.Must(f, f.client.Delete(f.Context(), wasGone))
	testbed.Eventually(f, func() error { return f.holds(central, "HTTPRoute/a-copy", nameOf(stays)) })
	f.checkUnchanged(copied, kept)

	// The same route in a namespace that no publisher has watched yet, as after a time without a controller.
	unwatched := f.otherNamespace()
	left.GetAnnotations()["routing.kubeflow.org/child"] = "lab/" + unwatched + "/" + left.GetName()
	f.copyOf(left, unwatched, left.GetName())
	f.checkHolds(unwatched, nameOf(wasGone))
	f.publisherWith(centralIn(unwatched))
	testbed.Eventually(f, func() error { return f.holds(unwatched) })
}

func (f *fixture) copyOf(stored client.Object, namespace, name string) *gatewayv1.HTTPRoute {
	original, _ := stored.(*gatewayv1.HTTPRoute)
	copied := &gatewayv1.HTTPRoute{Spec: original.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: original.Labels, Annotations: original.Annotations,
	}}
	testbed.Must(f, f.client.Create(f.Context(), copied))
	return copied
}

func tenantsMarkClaimsNothing(f *fixture) {
	central, tenant := f.otherNamespace(), f.otherNamespace()
	publisher := f.publisherWith(centralIn(central))
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	route := f.stored(central)["HTTPRoute/"+f.owner.Namespace+".lab"]
	route.GetAnnotations()["routing.kubeflow.org/child"] = "lab/" + tenant + "/lab"
	forged := f.copyOf(route, tenant, "lab")
	f.publishAll(f.publisherWith(centralIn(central)), f.owner, "Ready/Published", f.route)
	testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
	f.checkHolds(central)
	f.checkHolds(f.owner.Namespace)
	f.checkUnchanged(forged)
}

func grantsFollowBackEnds(f *fixture) {
	home, listed, unlisted := f.owner.Namespace, f.otherNamespace(), f.otherNamespace()
	publisher := f.publisherWith(centralIn(""), publish.WithNamespaces(listed))
	f.route.Rules[0] = routing.Rule{Prefix: "/lab/", Backends: []routing.Backend{
		{Name: "own", Port: 80, Weight: 1}, {Name: "shared", Namespace: listed, Port: 80, Weight: 1}, {Name: "theirs", Namespace: unlisted, Port: 80, Weight: 1},
	}}
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(home, "HTTPRoute/lab")
	f.checkHolds(listed, "ReferenceGrant/"+home+".shared.from."+home)
	f.checkHolds(unlisted)

	f.route.Rules[0].Backends[1].Weight = 0
	f.publishUntilHolds(publisher, listed)
	f.route.Rules[0].Backends[1].Weight = 1
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)

	f.route.Namespace = unlisted
	if outcome := f.publishAll(publisher, f.owner, "Refused/InvalidRoute", f.route); !strings.Contains(outcome.Message, "WithNamespaces") {
		f.Errorf("the message is %q", outcome.Message)
	}
	f.checkHolds(unlisted)
	f.checkHolds(listed, "ReferenceGrant/"+home+".shared.from."+home)
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	testbed.Eventually(f, func() error { return f.holds(listed) })
}

func ownerMayBeClusterScoped(f *fixture) {
	owner := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "owner-"}}
	testbed.Must(f, f.client.Create(f.Context(), owner))
	start := func() *publish.Publisher {
		publisher, err := publish.New(f.manager, &corev1.Namespace{}, bothBackEnds())
		testbed.Must(f, err)
		testbed.Watch(f, publisher)
		return publisher
	}
	publisher, first, second := start(), f.owner.Namespace, f.otherNamespace()
	f.publishAll(publisher, owner, "Refused/InvalidRoute", f.route)
	f.route.Namespace = first
	f.publishAll(publisher, owner, "Ready/Published", f.route)
	f.checkHolds(first, "HTTPRoute/lab", "VirtualService/lab")
	for name, object := range f.stored(first) {
		testbed.Must(f, testbed.Equal(name+" is controlled", metav1.IsControlledBy(object, owner), true))
	}
	tenants := f.otherNamespace()
	forged, err := routing.BuildHTTPRoute(tenants, routeTo("lab"), bothBackEnds())
	testbed.Must(f, err)
	forged.OwnerReferences, forged.Spec.Rules[1].Matches[0].Method = f.stored(first)["HTTPRoute/lab"].GetOwnerReferences(), ptr.To(gatewayv1.HTTPMethodGet)
	testbed.Must(f, f.client.Create(f.Context(), forged))
	before := f.versions(first, tenants)
	f.publishAll(start(), owner, "Ready/Published", f.route)
	testbed.Must(f, testbed.Equal("after a restart", f.versions(first, tenants), before))

	f.route.Namespace, f.route.Rules[0] = second, routing.Rule{Prefix: "/lab/", Backends: []routing.Backend{{Name: "lab", Namespace: first, Port: 80}}}
	f.publishAll(publisher, owner, "Ready/Published", f.route)
	f.checkHolds(first, "ReferenceGrant/lab.from."+second)
	f.checkHolds(second, "HTTPRoute/lab", "VirtualService/lab")
	testbed.Must(f, publisher.Withdraw(f.Context(), owner))
	f.checkHolds(first)
	f.checkHolds(second)
}
