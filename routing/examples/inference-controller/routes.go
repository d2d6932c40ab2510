package main

import (
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const requestTimeout = time.Minute

// routesFor returns the route on the model's own host, and then the one on the shared host.
func routesFor(model *Model, domain string) []routing.Route {
	ownHost := routing.Rule{Prefix: "/", Timeout: requestTimeout, Service: model.Spec.Predictor, Port: 80}
	if model.Spec.Canary != "" {
		ownHost.Service, ownHost.Port, ownHost.Backends = "", 0, []routing.Backend{
			{Name: model.Spec.Predictor, Port: 80, Weight: 100 - model.Spec.CanaryPercent},
			{Name: model.Spec.Canary, Port: 80, Weight: model.Spec.CanaryPercent},
		}
	}
	// A client may POST to the prefix itself, and would not follow a redirect.
	sharedHost := ownHost
	sharedHost.Prefix, sharedHost.Rewrite, sharedHost.ForwardBarePath = "/serving/"+model.Namespace+"/"+model.Name, "/", true

	return []routing.Route{
		// A namespace's name has no dot, so no two models get the same host.
		{Name: model.Name, Hosts: []string{model.Name + "." + model.Namespace + "." + domain}, Rules: []routing.Rule{ownHost}},
		{Name: model.Name + "-path", Rules: []routing.Rule{sharedHost}},
	}
}
