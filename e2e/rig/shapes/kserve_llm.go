package shapes

import (
	"fmt"
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// The LLMInferenceService is chat, of the tenant, and its model is small.
const (
	ownPrefix       = "/research/chat"
	publisherPrefix = "/publishers/research/models/small"
	modelHeader     = "X-Gateway-Model-Name"
	modelName       = "publishers/research/models/small"
)

var endpoints = []string{"/v1/completions", "/v1/chat/completions", "/v1/responses", "/v1/messages"}

func pool(name string) routing.Backend {
	return routing.Backend{Namespace: tenant, Name: name + "-pool", Port: 8000, Group: "inference.networking.k8s.io", Kind: "InferencePool"}
}

// members are the pools and the Services of the LLMInferenceServices that share some requests.
type members struct{ pools, services []routing.Backend }

func (m members) and(name string, weight int32) members {
	weighted := pool(name)
	weighted.Weight = weight
	return members{append(slices.Clip(m.pools), weighted), append(slices.Clip(m.services), routing.Backend{Name: name, Port: 8000, Weight: weight})}
}

func (m members) under(prefix string) []routing.Rule {
	rules := []routing.Rule{{Prefix: prefix, ForwardBarePath: true, Rewrite: "/", Backends: m.services}}
	for _, endpoint := range endpoints {
		rules = append(rules, routing.Rule{Prefix: prefix + endpoint, ForwardBarePath: true, Rewrite: endpoint, Backends: m.pools})
	}
	return rules
}

func (m members) byHeader(model string) []routing.Rule {
	match := map[string]string{modelHeader: model}
	rules := []routing.Rule{{Prefix: "/", MatchHeaders: match, Backends: m.services}}
	for _, endpoint := range endpoints {
		for _, path := range []string{endpoint, endpoint + "/"} {
			rules = append(rules, routing.Rule{Prefix: path, Exact: true, MatchHeaders: match, Backends: m.pools})
		}
	}
	return rules
}

func examplesUnder(prefix string, pools, services target) []Example {
	examples := []Example{
		get(prefix).reachesAs(services, "/"),
		get(prefix+"/v1/models").reachesAs(services, "/v1/models"),
		get(prefix+"/v1/responses/7?stream=1").reachesAs(pools, "/v1/responses/7?stream=1"),
		get(prefix + "2/v1/completions").isNotFound(),
	}
	for _, endpoint := range endpoints {
		examples = append(examples, get(prefix+endpoint).reachesAs(pools, endpoint))
	}
	return examples
}

func examplesByHeader(pools, services target) []Example {
	examples := []Example{
		get("/v1/models").with(modelHeader, modelName).reaches(services),
		get("/v1/responses/7").with(modelHeader, modelName).reaches(services),
		get("/v1/completions").with(modelHeader, modelName+"er").isNotFound(),
		get("/v1/completions").isNotFound(),
		get(publisherPrefix+"/v1/messages").with(modelHeader, modelName).reachesAs(pools, "/v1/messages"),
	}
	for _, endpoint := range endpoints {
		examples = append(examples, get(endpoint).with(modelHeader, modelName).reaches(pools), get(endpoint+"/").with(modelHeader, modelName).reaches(pools))
	}
	return examples
}

// kserveLLM returns KServe's HTTPRoute for an LLMInferenceService.
func kserveLLM() []Shape {
	const kindField = "rules[1].backends[0].kind"
	alone, group := members{}.and("chat", 1), members{}.and("chat", 3).and("chat-next", 1)
	withHeader := func(m members) []routing.Route {
		return []routing.Route{{Name: "chat", CatchAll: true, Rules: slices.Concat(alone.under(ownPrefix), m.under(publisherPrefix), m.byHeader(modelName))}}
	}
	ownPool, ownService := target{backends: routemodel.Shares{pool("chat"): 1}}, service(tenant, "chat", 8000)
	pools, services := target{backends: routemodel.Shares{pool("chat"): 75, pool("chat-next"): 25}}, shared(8000, map[string]int32{"chat": 75, "chat-next": 25})
	own := examplesUnder(ownPrefix, ownPool, ownService)
	byPath := slices.Concat(own, examplesUnder(publisherPrefix, ownPool, ownService))
	// Seven adapters are the most that the original's one rule of 64 exact paths can hold.
	withAdapters, adapterExamples := withHeader(alone), examplesByHeader(ownPool, ownService)
	for i := range 7 {
		adapter := fmt.Sprint("publishers/research/models/adapter-", i)
		withAdapters[0].Rules = append(withAdapters[0].Rules, alone.byHeader(adapter)...)
		adapterExamples = append(adapterExamples,
			get(endpoints[i%len(endpoints)]).with(modelHeader, adapter).reaches(ownPool),
			get("/v1/models").with(modelHeader, adapter).reaches(ownService))
	}
	return []Shape{{
		Name: "llm-path", Owner: tenant, NoVirtualService: kindField, Examples: byPath,
		Routes: []routing.Route{route("chat", slices.Concat(alone.under(ownPrefix), alone.under(publisherPrefix))...)},
	}, {
		Name: "llm-header", Owner: tenant, NoVirtualService: kindField, Routes: withHeader(alone),
		Examples: slices.Concat(byPath, examplesByHeader(ownPool, ownService)),
	}, {
		Name: "llm-header.adapters", Owner: tenant, NoVirtualService: kindField, Routes: withAdapters, Examples: slices.Concat(byPath, adapterExamples),
	}, {
		Name: "llm-header.group", Owner: tenant, NoVirtualService: kindField, Routes: withHeader(group),
		Examples: slices.Concat(own, examplesUnder(publisherPrefix, pools, services), examplesByHeader(pools, services)),
	}}
}
