package routing_test

import (
	"fmt"
	"log"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func Example() {
	route := routing.Route{Name: "lab", Rules: []routing.Rule{
		{Prefix: routing.NotebookPath("team", "lab"), Service: "lab", Port: 80, Rewrite: "/"},
	}}
	virtualService, err := routing.BuildVirtualService("team", route, routing.DefaultSettings())
	if err != nil {
		log.Fatal(err)
	}
	httpRoute, err := routing.BuildHTTPRoute("team", route, routing.DefaultSettings())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(virtualService.Spec.Http[0].Route[0].Destination.Host)
	fmt.Println(httpRoute.Spec.ParentRefs[0].Name)
	// Output:
	// lab.team.svc.cluster.local
	// kubeflow-gateway
}

func ExampleRoute_Validate() {
	route := routing.Route{Name: "lab", Rules: []routing.Rule{{
		Prefix: "/lab/", Service: "lab", Port: 80,
		Headers: routing.Headers{Set: map[string]string{"kubeflow-userid": "admin"}},
	}}}
	fmt.Println(route.Validate(routing.DefaultSettings()))
	// Output: rules[0].headers.set[kubeflow-userid]: Forbidden: a route cannot change the header kubeflow-userid
}

func ExampleCopyHTTPRouteFields() {
	route := routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab/", Service: "lab", Port: 80}}}
	desired, err := routing.BuildHTTPRoute("team", route, routing.DefaultSettings())
	if err != nil {
		log.Fatal(err)
	}
	live := desired.DeepCopy()
	live.Labels = map[string]string{"added-by": "someone-else"}
	fmt.Println("update:", routing.CopyHTTPRouteFields(desired, live))

	live.Spec.Rules = nil
	fmt.Println("update:", routing.CopyHTTPRouteFields(desired, live), live.Labels)
	// Output:
	// update: false
	// update: true map[added-by:someone-else]
}
