//go:build !unit

package publish_test

import (
	"fmt"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

func onEachBackEnd(test func(*fixture, routing.Settings)) func(*fixture) {
	return func(f *fixture) {
		for _, istio := range []bool{true, false} {
			settings := routing.DefaultSettings()
			settings.UseIstio, settings.UseGatewayAPI, settings.RemoveAuthorization = istio, !istio, false
			f.owner, f.route = testbed.Owner(f, f.client), routeTo("lab")
			test(f, settings)
		}
	}
}

// storeRemoving stores an earlier controller's route, which removes the headers.
func (f *fixture) storeRemoving(settings routing.Settings, headers ...string) client.Object {
	route := routeTo("lab")
	route.Rules[0].Headers.Remove = headers
	var stored client.Object
	var err error
	if settings.UseIstio {
		stored, err = routing.BuildVirtualService(f.owner.Namespace, route, settings)
	} else {
		stored, err = routing.BuildHTTPRoute(f.owner.Namespace, route, settings)
	}
	testbed.Must(f, err)
	stored.SetOwnerReferences(testbed.OwnedBy(f.owner, "lab").OwnerReferences)
	testbed.Must(f, f.client.Create(f.Context(), stored))
	return stored
}

// checkRemoves wants the owner to have one route object, which removes just these headers.
func (f *fixture) checkRemoves(headers ...string) {
	f.Helper()
	var removed []string
	for _, object := range f.stored(f.owner.Namespace) {
		switch route := object.(type) {
		case *istiov1.VirtualService:
			removed = append(removed, fmt.Sprint(route.Spec.Http[0].GetHeaders().GetRequest().GetRemove()))
		case *gatewayv1.HTTPRoute:
			for _, filter := range route.Spec.Rules[1].Filters {
				removed = append(removed, fmt.Sprint(filter.RequestHeaderModifier.Remove))
			}
		}
	}
	testbed.Must(f, testbed.Equal("removed", strings.ToLower(strings.Join(removed, "")), headers))
}

func headerRemovalProtectsARoute(f *fixture, settings routing.Settings) {
	theirs := f.storeRemoving(settings, "Cookie")
	other := settings
	other.UseIstio, other.UseGatewayAPI = settings.UseGatewayAPI, settings.UseIstio
	for _, chosen := range []routing.Settings{settings, other} {
		outcome, err := f.publisherWith(chosen).Publish(f.Context(), f.owner, f.route)
		if outcome.Reason != "RouteProtected" || !strings.Contains(outcome.Message, "a removal of the header cookie") || !strings.Contains(fmt.Sprint(err), "taking it over would remove") {
			f.Errorf("got %+v, %v", outcome, err)
		}
	}
	f.checkUnchanged(theirs)
	f.checkRemoves("cookie")

	f.route.Rules[0].Headers.Remove = []string{"COOKIE"}
	f.publishAll(f.publisherWith(settings), f.owner, "Ready/Published", f.route)
	f.checkRemoves("cookie")
}

func settingThatRemovesTheTokenAllowsATakeover(f *fixture, settings routing.Settings) {
	f.storeRemoving(settings, "Authorization")
	if _, err := f.publisherWith(settings).Publish(f.Context(), f.owner, f.route); !strings.Contains(fmt.Sprint(err), "taking it over would remove") {
		f.Errorf("got %v", err)
	}
	settings.RemoveAuthorization = true
	f.publishAll(f.publisherWith(settings), f.owner, "Ready/Published", f.route)
	f.checkRemoves("authorization")
}

func keptRouteLosesTheToken(f *fixture, settings routing.Settings) {
	removing := settings
	removing.RemoveAuthorization = true
	f.publishAll(f.publisherWith(settings), f.owner, "Ready/Published", f.route)
	_, err := f.publisherWith(removing).Keep(f.Context(), f.owner, []string{"lab"})
	testbed.Must(f, err)
	f.checkRemoves("authorization")

	f.publishAll(f.publisherWith(settings), f.owner, "Ready/Published", f.route)
	f.route.Rules[0].Port = 0
	f.publishAll(f.publisherWith(removing), f.owner, "Refused/InvalidRoute", f.route)
	f.checkRemoves("authorization")
}
