//go:build !unit

package publish_test

import (
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish/fake"
)

func fakeAnswersAsThePublisher(f *fixture) {
	compareWithFake(f, routing.DefaultSettings(), "VirtualService")
	f.owner = testbed.Owner(f, f.client)
	compareWithFake(f, centralIn(""), "HTTPRoute")
}

func compareWithFake(f *fixture, settings routing.Settings, kind string) {
	publisher, standIn := f.publisherWith(settings), fake.NewPublisher(settings)
	noPort, pool, catchAll, nested := routeTo("api"), routeTo("api"), routeTo("api"), routeTo("api")
	noPort.Rules[0].Port, catchAll.Rules[0].Prefix, nested.Rules[0].Prefix = 0, "/", "/ui/api/"
	pool.Rules[0] = routing.Rule{Prefix: "/api/", Backends: []routing.Backend{{Name: "pool", Group: "inference.networking.k8s.io", Kind: "InferencePool"}}}
	for _, routes := range [][]routing.Route{
		{routeTo("api")}, {routeTo("api"), routeTo("ui")}, {noPort}, {catchAll}, {routeTo("api"), routeTo("api")}, {routeTo("ui"), nested}, {routeTo("ui")}, {}, {pool},
	} {
		outcome, err := standIn.PublishAll(f.Context(), f.owner, routes)
		testbed.Must(f, err)
		f.publishAll(publisher, f.owner, string(outcome.State)+"/"+outcome.Reason, routes...)
		var names []string
		for _, route := range standIn.Routes(f.owner) {
			names = append(names, kind+"/"+route.Name)
		}
		slices.Sort(names)
		f.checkHolds(f.owner.Namespace, names...)
	}
}
