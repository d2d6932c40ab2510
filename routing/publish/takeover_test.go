//go:build !unit

package publish_test

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr/funcr"
	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func earlierRouteIsTakenOver(f *fixture) {
	f.route.Labels, f.route.Rules[0].Port = map[string]string{"app": "lab"}, 81
	generated := func(name string) metav1.ObjectMeta {
		metadata := testbed.OwnedBy(f.owner, name)
		metadata.Labels = f.route.Labels
		return metadata
	}
	kept := f.store(generated("lab-abcde"), "lab")
	f.store(generated("lab-vwxyz"), "lab")
	f.publishUntil(f.publisher(true, false), publish.Ready, "Published")
	f.checkCounts(1, 0)
	testbed.Must(f, f.client.Get(f.Context(), client.ObjectKeyFromObject(kept), kept))
	testbed.Must(f, testbed.Equal("port", kept.Spec.Http[0].Route[0].Destination.Port.Number, 81))
}

func (f *fixture) storeHTTPRoute(metadata metav1.ObjectMeta, change func(*gatewayv1.HTTPRouteRule)) *gatewayv1.HTTPRoute {
	stored, err := routing.BuildHTTPRoute(f.owner.Namespace, f.route, routing.DefaultSettings())
	testbed.Must(f, err)
	stored.ObjectMeta = metadata
	change(&stored.Spec.Rules[1])
	testbed.Must(f, f.client.Create(f.Context(), stored))
	return stored
}

func (f *fixture) checkUnchanged(objects ...client.Object) {
	f.Helper()
	for _, object := range objects {
		before := object.GetResourceVersion()
		testbed.Must(f, f.client.Get(f.Context(), client.ObjectKeyFromObject(object), object))
		testbed.Must(f, testbed.Equal("the version of "+object.GetName(), object.GetResourceVersion(), before))
	}
}

func companionIsLeftAlone(f *fixture) {
	service := f.store(testbed.OwnedBy(f.owner, "lab-auth"), "lab-auth")
	route := f.storeHTTPRoute(testbed.OwnedBy(f.owner, "lab-auth"), func(*gatewayv1.HTTPRouteRule) {})
	publisher := f.publisher(true, false)
	f.publishUntil(publisher, publish.Ready, "Published")
	f.checkCounts(2, 1)
	testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
	f.checkCounts(1, 1)
	f.checkUnchanged(service, route)
}

func restoredRouteIsWithdrawn(f *fixture) {
	f.publishUntil(f.publisher(true, false), publish.Ready, "Published")
	marked := &istiov1.VirtualService{}
	testbed.Must(f, f.client.Get(f.Context(), f.key, marked))
	marked.OwnerReferences = nil
	testbed.Must(f, f.client.Update(f.Context(), marked))
	copied := f.store(metav1.ObjectMeta{Namespace: marked.Namespace, Name: "my-copy", Labels: marked.Labels, Annotations: marked.Annotations}, "lab")
	testbed.Must(f, f.publisher(true, false).Withdraw(f.Context(), f.owner))
	f.checkCounts(1, 0)

	// An earlier controller's route has no mark, and may be restored while ours runs.
	publisher := f.publisher(true, false, publish.WithTakeover(publish.Takeover{Recognize: func(owner client.Object, found routing.Route, _ bool) (string, bool) {
		return owner.GetName(), len(found.Rules) == 1 && found.Rules[0].Service == owner.GetName()
	}}))
	f.checkUnchanged(copied)
	f.owner = testbed.Owner(f, f.client)
	f.store(metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "lab"}, "lab")
	testbed.Eventually(f, func() error {
		var stored istiov1.VirtualServiceList
		err := f.client.List(f.Context(), &stored, &client.ListOptions{Namespace: f.owner.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		return errors.Join(err, testbed.Equal("routes in the API server's cache", len(stored.Items), 1))
	})
	testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
	f.checkCounts(0, 0)
}

func protectedRouteStays(f *fixture) {
	virtualService := func(change func(*istioapi.VirtualService)) func() client.Object {
		return func() client.Object {
			stored := f.store(testbed.OwnedBy(f.owner, "lab"), "lab")
			change(&stored.Spec)
			testbed.Must(f, f.client.Update(f.Context(), stored))
			return stored
		}
	}
	httpRoute := func(change func(*gatewayv1.HTTPRouteRule)) func() client.Object {
		return func() client.Object { return f.storeHTTPRoute(testbed.OwnedBy(f.owner, "lab"), change) }
	}
	terminals := []*istioapi.HTTPMatchRequest{{Uri: &istioapi.StringMatch{MatchType: &istioapi.StringMatch_Prefix{Prefix: "/lab/terminals"}}}}
	for cause, store := range map[string]func() client.Object{
		"a filter of type ExtensionRef": httpRoute(func(rule *gatewayv1.HTTPRouteRule) {
			rule.Filters = []gatewayv1.HTTPRouteFilter{{
				Type: gatewayv1.HTTPRouteFilterExtensionRef, ExtensionRef: &gatewayv1.LocalObjectReference{Group: "example.test", Kind: "Auth", Name: "login"},
			}}
		}),
		"HTTPRoute lab has a match on more": httpRoute(func(rule *gatewayv1.HTTPRouteRule) { rule.Matches[0].Method = ptr.To(gatewayv1.HTTPMethodGet) }),
		"VirtualService lab has a match on more": virtualService(func(spec *istioapi.VirtualService) {
			spec.Http[0].Match[0].Headers = map[string]*istioapi.StringMatch{"x-team": {MatchType: &istioapi.StringMatch_Exact{Exact: "a"}}}
		}),
		"the field directResponse": virtualService(func(spec *istioapi.VirtualService) {
			spec.Http = append([]*istioapi.HTTPRoute{{Match: terminals, DirectResponse: &istioapi.HTTPDirectResponse{Status: 403}}}, spec.Http...)
		}),
		"a rule for Service proxy": virtualService(func(spec *istioapi.VirtualService) {
			spec.Http = append([]*istioapi.HTTPRoute{{Match: terminals, Route: []*istioapi.HTTPRouteDestination{{Destination: &istioapi.Destination{Host: "proxy"}}}}}, spec.Http...)
		}),
	} {
		f.owner = testbed.Owner(f, f.client)
		protected := store()
		// The back end that is off must not lose it either, nor the other lead around it.
		for _, istio := range []bool{true, false} {
			outcome, err := f.publisher(istio, !istio).Publish(f.Context(), f.owner, f.route)
			if outcome.State != publish.Refused || outcome.Reason != "RouteProtected" || !strings.Contains(outcome.Message, cause) || !strings.Contains(fmt.Sprint(err), "taking it over would remove") {
				f.Errorf("%s: got %+v, %v", cause, outcome, err)
			}
		}
		if _, isHTTPRoute := protected.(*gatewayv1.HTTPRoute); isHTTPRoute {
			f.checkCounts(0, 1)
		} else {
			f.checkCounts(1, 0)
		}
		f.checkUnchanged(protected)
	}
}

func ownRouteIsOverwritten(f *fixture) {
	own := f.store(testbed.OwnedBy(f.owner, "lab-ingress"), "lab")
	own.Spec.Http[0].CorsPolicy = &istioapi.CorsPolicy{AllowMethods: []string{"GET"}}
	testbed.Must(f, f.client.Update(f.Context(), own))
	f.publishUntil(f.publisher(true, false, publish.WithTakeover(publish.Takeover{
		Overwrite: true,
		Recognize: func(owner client.Object, _ routing.Route, controlled bool) (string, bool) {
			return owner.GetName() + "-ingress", controlled
		},
	})), publish.Ready, "Published")
	f.checkHolds(f.owner.Namespace, "VirtualService/lab-ingress")
	adopted := &istiov1.VirtualService{}
	testbed.Must(f, f.client.Get(f.Context(), client.ObjectKeyFromObject(own), adopted))
	if adopted.UID != own.UID || adopted.Spec.Http[0].CorsPolicy != nil {
		f.Errorf("the route is now %v", adopted)
	}
}

func repairIsLogged(f *fixture) {
	publisher := f.publisher(true, true)
	f.route.Rules[0].Headers.Set = map[string]string{"x-token": "secret-1"}
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")

	var lines strings.Builder
	ctx := log.IntoContext(f.Context(), funcr.New(func(_, line string) { lines.WriteString(line + "\n") }, funcr.Options{Verbosity: 1}))
	f.route.Rules[0].Port, f.route.Rules[0].Headers.Set["x-token"] = 81, "secret-2"
	for range 2 {
		_, err := publisher.Publish(ctx, f.owner, f.route)
		testbed.Must(f, err)
	}
	testbed.Must(f, testbed.Equal("log", lines.String(), `"level"=1 "msg"="Repaired a route" "kind"="VirtualService" "child"="lab" `+
		`"fields"=["spec.http[0].headers.request.set.x-token" "spec.http[0].route[0].destination.port.number"]
"level"=1 "msg"="Repaired a route" "kind"="HTTPRoute" "child"="lab" `+
		`"fields"=["spec.rules[1].backendRefs[name=\"lab\"].port" "spec.rules[1].filters[0].requestHeaderModifier.set[name=\"x-token\"].value"]
`))
}
