package shapes

import (
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// The InferenceService is iris, of the tenant.
const (
	irisHost    = "iris-research.serving.example"
	servingHost = "serving.example"
	irisPrefix  = "/serving/research/iris"
	explainPath = `/v1/models/[\w-]+:explain`
	predict     = "/v1/models/iris:predict"
	explain     = "/v1/models/iris:explain"
)

var irisHeaders = routing.Headers{Set: map[string]string{"KServe-Isvc-Name": "iris", "KServe-Isvc-Namespace": tenant}}

func (t target) ofIris() target {
	return t.withHeader("KServe-Isvc-Name", "iris").withHeader("KServe-Isvc-Namespace", tenant)
}

func componentHost(component string) string { return "iris-" + component + "-research.serving.example" }

// kserveStandard returns KServe's HTTPRoutes for an InferenceService without Knative.
func kserveStandard() []Shape {
	rule := func(component string, timeout time.Duration) routing.Rule {
		return routing.Rule{Prefix: "/", Service: "iris-" + component, Port: 80, Headers: irisHeaders, Timeout: timeout}
	}
	toPredictor, toTransformer, toExplainer := rule("predictor", time.Minute), rule("transformer", 2*time.Minute), rule("explainer", 3*time.Minute)
	explainOnly, byPath := toExplainer, toPredictor
	explainOnly.Regex, byPath.Prefix = explainPath, irisPrefix
	canary := routing.Rule{Prefix: "/", Headers: irisHeaders, Timeout: time.Minute, Backends: []routing.Backend{
		{Name: "iris-predictor", Port: 80, Weight: 70}, {Name: "iris-canary-a", Port: 80, Weight: 20}, {Name: "iris-canary-b", Port: 80, Weight: 10},
	}}
	grpc := toPredictor
	grpc.Prefix, grpc.ForwardBarePath, grpc.Port = "/inference.GRPCInferenceService/", true, 81
	grpc.MatchHeaderPrefixes = map[string]string{"content-type": "application/grpc"}
	explainByPath, explainOneModel := explainOnly, toExplainer
	explainByPath.Prefix = irisPrefix
	explainOneModel.Prefix, explainOneModel.Exact = irisPrefix+explain, true

	predictor := service(tenant, "iris-predictor", 80).ofIris().within(time.Minute)
	transformer := service(tenant, "iris-transformer", 80).ofIris().within(2 * time.Minute)
	explainer := service(tenant, "iris-explainer", 80).ofIris().within(3 * time.Minute)
	grpcPort := service(tenant, "iris-predictor", 81).ofIris().within(time.Minute)
	split := shared(80, map[string]int32{"iris-predictor": 70, "iris-canary-a": 20, "iris-canary-b": 10}).ofIris().within(time.Minute)
	bothHosts, infer := []string{irisHost, componentHost("predictor")}, get(irisHost+"/inference.GRPCInferenceService/ModelInfer")
	return []Shape{{
		Name: "kserve-predictor", Owner: tenant, Routes: []routing.Route{{Name: "iris", Hosts: bothHosts, Rules: []routing.Rule{toPredictor}}},
		Examples: []Example{
			get(irisHost + predict).reaches(predictor),
			get(componentHost("predictor")+"/").with("KServe-Isvc-Name", "forged").reaches(predictor),
			get(predict).isNotFound(),
		},
	}, {
		Name: "kserve-explainer", Owner: tenant,
		Routes: []routing.Route{
			onHost(irisHost, "iris", toTransformer, explainOnly),
			onHost(componentHost("predictor"), "iris-predictor", toPredictor),
			onHost(componentHost("transformer"), "iris-transformer", toTransformer),
			onHost(componentHost("explainer"), "iris-explainer", toExplainer),
		},
		Examples: []Example{
			get(irisHost + explain + "?top=3").reaches(explainer),
			get(irisHost + predict).reaches(transformer),
			get(irisHost + explain + "/more").reaches(transformer),
			get(irisHost + "/other" + explain).reaches(transformer),
			get(irisHost + "/").reaches(transformer),
			get(componentHost("predictor") + explain).reaches(predictor),
			get(componentHost("transformer") + predict).reaches(transformer),
			get(componentHost("explainer") + predict).reaches(explainer),
		},
	}, {
		Name: "kserve-grpc", Owner: tenant,
		Routes: []routing.Route{onHost(irisHost, "iris", toPredictor, grpc)},
		Examples: []Example{
			infer.with("Content-Type", "application/grpc").reaches(grpcPort),
			infer.with("Content-Type", "application/grpc+proto").reaches(grpcPort),
			infer.with("Content-Type", "application/json").reaches(predictor),
			infer.reaches(predictor),
			get(irisHost+predict).with("Content-Type", "application/grpc").reaches(predictor),
			infer.with("Content-Type", "application/grpc+json").reaches(grpcPort),
		},
	}, {
		Name: "kserve-path", Owner: tenant,
		Routes: []routing.Route{onHost(irisHost, "iris", toPredictor), onHost(servingHost, "iris-path", byPath)},
		Examples: []Example{
			get(irisHost + predict).reaches(predictor),
			get(servingHost + irisPrefix + predict).reaches(predictor),
			get(servingHost + "/serving/research/other" + predict).isNotFound().whereTheOriginal("takes every path of the shared host"),
		},
	}, {
		Name: "kserve-path.explainer", Owner: tenant, NoHTTPRoute: "rules[1].regex", Drops: "the HTTPRoute, which is what the original writes",
		Routes: []routing.Route{onHost(servingHost, "iris-path", byPath, explainByPath)},
		Examples: []Example{
			get(servingHost + irisPrefix + predict).reaches(predictor),
			get(servingHost + irisPrefix + explain).reaches(explainer),
			get(servingHost + irisPrefix + "/v1/models/other:explain").reaches(explainer),
		},
	}, {
		Name: "kserve-path.exact-explainer", Owner: tenant, Drops: "the explainer for a model of another name",
		Routes: []routing.Route{onHost(servingHost, "iris-path", byPath, explainOneModel)},
		Examples: []Example{
			get(servingHost + irisPrefix + predict).reaches(predictor),
			get(servingHost + irisPrefix + explain + "?top=3").reaches(explainer),
			get(servingHost + irisPrefix + "/v1/models/other:explain").reaches(predictor).whereTheOriginal("sends it to the explainer"),
		},
	}, {
		Name: "kserve-canary", Owner: tenant, Routes: []routing.Route{{Name: "iris", Hosts: bothHosts, Rules: []routing.Rule{canary}}},
		Examples: []Example{get(irisHost + predict).reaches(split), get(componentHost("predictor") + predict).reaches(split)},
	}}
}
