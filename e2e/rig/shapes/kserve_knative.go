package shapes

import (
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// kserveKnative returns KServe's VirtualService for an InferenceService behind Knative. The original
// gives each rule a host and gateways, so each such pair is a route here.
func kserveKnative() []Shape {
	const clusterHost, meshField = "iris.research.svc.cluster.local", "gateways[0]"
	rule := func(component, regex string) routing.Rule {
		return routing.Rule{
			Prefix: "/", Regex: regex, RewriteHost: "iris-" + component + ".research.svc.cluster.local", Headers: irisHeaders,
			Backends: []routing.Backend{{Name: "revision-gateway", Namespace: platform, Port: 80}},
		}
	}
	inCluster := func(rules ...routing.Rule) routing.Route {
		return routing.Route{Name: "iris-local", Hosts: []string{clusterHost}, Gateways: []string{routemodel.Mesh, routemodel.Inner}, Rules: rules}
	}
	byPath := func(rule routing.Rule) routing.Rule {
		rule.Prefix, rule.Rewrite, rule.ForwardBarePath = irisPrefix, "/", rule.Regex == ""
		return rule
	}
	toPredictor, toExplainer := rule("predictor", ""), rule("explainer", explainPath)
	plain := []routing.Route{inCluster(toPredictor), onHost(irisHost, "iris", toPredictor)}
	explained := []routing.Route{inCluster(toPredictor, toExplainer), onHost(irisHost, "iris", toPredictor, toExplainer)}

	predictor := service(platform, "revision-gateway", 80).ofIris()
	explainer := predictor
	predictor.host, explainer.host = "iris-predictor.research.svc.cluster.local", "iris-explainer.research.svc.cluster.local"
	local := []Example{
		get(clusterHost + predict).at(routemodel.Mesh).reaches(predictor),
		get(clusterHost + predict).at(routemodel.Inner).reaches(predictor),
		get(clusterHost + predict).isNotFound(),
		get(irisHost + predict).at(routemodel.Inner).isNotFound(),
	}
	public := slices.Concat(local, []Example{get(irisHost + predict).reaches(predictor)})
	return []Shape{{
		Name: "knative-predictor", Owner: tenant, Routes: plain, NoHTTPRoute: meshField, Examples: public,
	}, {
		Name: "knative-cluster-local", Owner: tenant, Routes: plain[:1], NoHTTPRoute: meshField,
		Examples: slices.Concat(local, []Example{get(irisHost + predict).isNotFound()}),
	}, {
		Name: "knative-explainer", Owner: tenant, Routes: explained, NoHTTPRoute: meshField,
		Examples: slices.Concat(public, []Example{
			get(irisHost + explain).reaches(explainer),
			get(clusterHost + explain).at(routemodel.Mesh).reaches(explainer),
			get(clusterHost + explain).at(routemodel.Inner).reaches(explainer),
		}),
	}, {
		Name: "knative-path", Owner: tenant, NoHTTPRoute: meshField,
		Routes: slices.Concat(explained, []routing.Route{onHost(servingHost, "iris-path", byPath(toPredictor), byPath(toExplainer))}),
		Examples: slices.Concat(public, []Example{
			get(servingHost+irisPrefix).reachesAs(predictor, "/"),
			get(servingHost+irisPrefix+predict).reachesAs(predictor, predict),
			get(servingHost+irisPrefix+explain+"?top=3").reachesAs(explainer, explain+"?top=3"),
			get(servingHost + irisPrefix + "2" + predict).isNotFound(),
			get(servingHost + explain).isNotFound(),
			get(servingHost + irisPrefix + predict).at(routemodel.Inner).isNotFound(),
		}),
	}}
}
