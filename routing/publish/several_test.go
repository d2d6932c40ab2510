//go:build !unit

package publish_test

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func routesComeAndGo(f *fixture) {
	publisher, api, ui := f.publisherWith(bothBackEnds()), routeTo("api"), routeTo("ui")
	f.publishAll(publisher, f.owner, "Ready/Published", api)
	first := f.stored(f.owner.Namespace)["VirtualService/api"]
	outcome := f.publishAll(publisher, f.owner, "Ready/Published", ui, api)
	testbed.Must(f, testbed.Equal("objects", len(outcome.Objects), 4))
	f.checkHolds(f.owner.Namespace, "HTTPRoute/api", "HTTPRoute/ui", "VirtualService/api", "VirtualService/ui")
	f.checkUnchanged(first)

	before := f.versions(f.owner.Namespace)
	f.publishAll(f.publisherWith(bothBackEnds()), f.owner, "Ready/Published", api, ui)
	broken := routeTo("ui")
	broken.Rules[0].Port, api.Rules[0].Port = 0, 81
	if outcome = f.publishAll(publisher, f.owner, "Refused/InvalidRoute", api, broken); !strings.Contains(outcome.Message, "route ui: rules[0].port") {
		f.Errorf("the message is %q", outcome.Message)
	}
	f.publishAll(publisher, f.owner, "Refused/InvalidRoute", api, api)
	testbed.Must(f, testbed.Equal("after a restart and two invalid calls", f.versions(f.owner.Namespace), before))

	second := f.stored(f.owner.Namespace)["VirtualService/ui"]
	f.publishAll(publisher, f.owner, "Ready/Published", ui)
	f.checkHolds(f.owner.Namespace, "HTTPRoute/ui", "VirtualService/ui")
	f.checkUnchanged(second)
	f.publishAll(publisher, f.owner, "Ready/NoRoutes")
	f.checkHolds(f.owner.Namespace)
}

func renamedRouteWaitsForItsSuccessor(f *fixture) {
	publisher, renamed := f.publisher(false, true), routeTo("api")
	f.publishAll(publisher, f.owner, "Ready/Published", routeTo("api"), routeTo("gone"), routeTo("ui"))
	renamed.Name = "v2"
	f.publishAll(publisher, f.owner, "Pending/AwaitingGateway", renamed, routeTo("ui"))
	f.checkHolds(f.owner.Namespace, "HTTPRoute/api", "HTTPRoute/ui", "HTTPRoute/v2")
	f.publishAll(publisher, f.owner, "Ready/Published", renamed, routeTo("ui"))
	f.checkHolds(f.owner.Namespace, "HTTPRoute/ui", "HTTPRoute/v2")
}

func restoredRouteKeepsItsHeaders(f *fixture) {
	restore := func() {
		for _, object := range f.stored(f.owner.Namespace) {
			object.SetOwnerReferences(nil)
			testbed.Must(f, f.client.Update(f.Context(), object))
		}
	}
	rule := &f.route.Rules[0]
	rule.MatchHeaderPrefixes, rule.ResponseHeaders.Remove = map[string]string{"content-type": "application/grpc"}, []string{"server"}
	f.publishUntil(f.publisher(true, true), publish.Pending, "AwaitingGateway")
	restore()
	f.publishUntil(f.publisher(true, true), publish.Pending, "AwaitingGateway")
	f.checkCounts(1, 1)

	restore()
	rule.ResponseHeaders.Remove = nil
	if _, err := f.publisher(true, true).Publish(f.Context(), f.owner, f.route); !strings.Contains(fmt.Sprint(err), "taking it over would remove") {
		f.Errorf("a route that would lose its change to responses gives %v", err)
	}
}

func restoredRouteThatIsNotWantedGoes(f *fixture) {
	f.publishAll(f.publisher(true, false), f.owner, "Ready/Published", routeTo("api"), routeTo("ui"))
	for _, object := range f.stored(f.owner.Namespace) {
		object.SetOwnerReferences(nil)
		testbed.Must(f, f.client.Update(f.Context(), object))
	}
	f.publishAll(f.publisher(true, false), f.owner, "Ready/Published", routeTo("api"))
	f.checkHolds(f.owner.Namespace, "VirtualService/api")
}

func namedPublisherMarksARouteOfFormat1(f *fixture) {
	f.publishAll(f.publisher(true, false), f.owner, "Ready/Published", f.route)
	released := f.stored(f.owner.Namespace)["VirtualService/lab"]
	delete(released.GetAnnotations(), "routing.kubeflow.org/child")
	testbed.Must(f, f.client.Update(f.Context(), released))
	publisher := f.publisher(true, false, publish.WithName("ui"))
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(f.owner.Namespace, "VirtualService/lab")
	testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
	f.checkHolds(f.owner.Namespace)
}

func competingVirtualServicesAreRefused(f *fixture) {
	outer, inner := routeTo("ui"), routeTo("api")
	inner.Rules[0].Prefix = "/ui/api/"
	if outcome := f.publishAll(f.publisher(true, false), f.owner, "Refused/InvalidRoute", outer, inner); !strings.Contains(outcome.Message, "route api: rules[0].prefix") {
		f.Errorf("the message is %q", outcome.Message)
	}
	f.checkHolds(f.owner.Namespace)
	inner.Hosts = []string{"api.example.test"}
	f.publishAll(f.publisher(true, false), f.owner, "Ready/Published", outer, inner)
}

func namedPublishersKeepApart(f *fixture) {
	publishers := map[string]*publish.Publisher{"lab": f.publisherWith(bothBackEnds())}
	for _, name := range []string{"api", "ui"} {
		publishers[name] = f.publisherWith(bothBackEnds(), publish.WithName(name))
	}
	round := func() string {
		for name, publisher := range publishers {
			route := routeTo(name)
			route.Rules[0].Service = "lab" // so that each looks like the others' own
			f.publishAll(publisher, f.owner, "Ready/Published", route)
		}
		return f.versions(f.owner.Namespace)
	}
	testbed.Must(f, testbed.Equal("the second round", round(), round()))
	f.checkHolds(f.owner.Namespace, "HTTPRoute/api", "HTTPRoute/lab", "HTTPRoute/ui", "VirtualService/api", "VirtualService/lab", "VirtualService/ui")
	testbed.Must(f, errors.Join(publishers["lab"].Withdraw(f.Context(), f.owner), publishers["api"].Withdraw(f.Context(), f.owner)))
	f.checkHolds(f.owner.Namespace, "HTTPRoute/ui", "VirtualService/ui")

	sameName := routeTo("ui")
	sameName.Rules[0].Prefix = "/other/"
	taken := f.stored(f.owner.Namespace)["VirtualService/ui"]
	f.publishAll(publishers["api"], f.owner, "Ready/Published", sameName)
	f.checkCounts(2, 2)
	f.checkUnchanged(taken)
}

func misuseIsAnError(f *fixture) {
	idle, err := publish.New(f.manager, &corev1.ConfigMap{}, routing.DefaultSettings())
	testbed.Must(f, err)
	if outcome, err := idle.Publish(f.Context(), f.owner, f.route); !strings.Contains(fmt.Sprint(err), "WatchesRawSource") || outcome.Reason != reason.InvalidCall {
		f.Errorf("without a start: %+v, %v", outcome, err)
	}
	if err := idle.Withdraw(f.Context(), f.owner); !strings.Contains(fmt.Sprint(err), "WatchesRawSource") {
		f.Errorf("withdrawing without a start: %v", err)
	}
	publisher, unread := f.publisher(true, false), f.owner.DeepCopy()
	unread.UID = ""
	_, otherKind := publisher.Publish(f.Context(), &corev1.Service{ObjectMeta: f.owner.ObjectMeta}, f.route)
	_, noUID := publisher.Keep(f.Context(), unread, nil)
	_, badName := publish.New(f.manager, f.owner, routing.DefaultSettings(), publish.WithName("a/b"))
	_, badNamespace := publish.New(f.manager, f.owner, routing.DefaultSettings(), publish.WithNamespaces(""))
	for want, err := range map[string]error{"owners of kind ConfigMap": otherKind, "has no UID": noUID, `WithName("a/b")`: badName, `WithNamespaces("")`: badNamespace} {
		if err == nil || !strings.Contains(err.Error(), want) {
			f.Errorf("got %v, want an error with %q", err, want)
		}
	}
	f.checkCounts(0, 0)
}
