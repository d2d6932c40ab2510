package shapes

import (
	"slices"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func others() []Shape { return slices.Concat(spark(), ray(), flagger()) }

// spark returns the Spark operator's Ingress.
func spark() []Shape {
	ui := service(tenant, "job-ui", 4040)
	return []Shape{{
		Name: "spark-ui.host", Owner: tenant,
		Routes:   []routing.Route{onHost("job.spark.example", "job", routing.Rule{Prefix: "/", Service: "job-ui", Port: 4040})},
		Examples: []Example{get("job.spark.example/stages/?id=1").reaches(ui), get("other.spark.example/").isNotFound()},
	}, {
		Name: "spark-ui.path", Owner: tenant,
		Routes: []routing.Route{route("job", routing.Rule{Prefix: "/research/job", Rewrite: "/", Service: "job-ui", Port: 4040})},
		Examples: []Example{
			get("/research/job/").reachesAs(ui, "/"),
			get("/research/job/stages/?id=1").reachesAs(ui, "/stages/?id=1"),
			get("/research/job2/").isNotFound(),
		},
	}}
}

// ray returns KubeRay's Ingress for a dashboard, and its HTTPRoute for the upgrade of a RayService.
func ray() []Shape {
	head := service(tenant, "ray-head", 8265)
	upgrade := func(step string, percent int32, to target) Shape {
		return Shape{
			Name: "ray-upgrade." + step, Owner: tenant,
			Routes: []routing.Route{{Name: "serve", Gateways: []string{routemodel.Inner}, CatchAll: true, Rules: []routing.Rule{{
				Prefix: "/", Backends: []routing.Backend{{Name: "serve-old", Port: 8000, Weight: 100 - percent}, {Name: "serve-new", Port: 8000, Weight: percent}},
			}}}},
			Examples: []Example{get("any.example/classify").at(routemodel.Inner).reaches(to), get("any.example/classify").isNotFound()},
		}
	}
	return []Shape{{
		Name: "ray-dashboard.root", Owner: tenant,
		Routes:   []routing.Route{{Name: "ray", CatchAll: true, Rules: []routing.Rule{{Prefix: "/", Service: "ray-head", Port: 8265}}}},
		Examples: []Example{get("/").reaches(head), get("any.example/api/jobs/").reaches(head)},
	}, {
		Name: "ray-dashboard.prefix", Owner: tenant,
		Routes:   []routing.Route{onHost("ray.example", "ray", routing.Rule{Prefix: "/ray", ForwardBarePath: true, Service: "ray-head", Port: 8265})},
		Examples: []Example{get("ray.example/ray").reaches(head), get("ray.example/ray/api/jobs/").reaches(head), get("/ray/").isNotFound()},
	},
		upgrade("start", 0, service(tenant, "serve-old", 8000)),
		upgrade("midway", 40, shared(8000, map[string]int32{"serve-old": 60, "serve-new": 40})),
		upgrade("end", 100, service(tenant, "serve-new", 8000)),
	}
}

// flagger returns the route of a Flagger Canary that has no CORS policy and no retries.
func flagger() []Shape {
	const clusterHost = "shop.research.svc.cluster.local"
	split := func(percent int32) []routing.Backend {
		return []routing.Backend{{Name: "shop-primary", Port: 9898, Weight: 100 - percent}, {Name: "shop-canary", Port: 9898, Weight: percent}}
	}
	onGateway := func(percent int32) []routing.Route {
		return []routing.Route{{Name: "shop", Hosts: []string{"shop.example"}, Gateways: []string{routemodel.Inner}, Rules: []routing.Rule{{
			Prefix: "/api/", Rewrite: "/", Backends: split(percent), Timeout: 5 * time.Second, Headers: routing.Headers{Add: map[string]string{"x-team": "shop"}},
		}}}}
	}
	examples := func(to target) []Example {
		return []Example{
			get("shop.example/api/cart").at(routemodel.Inner).reachesAs(to.withHeader("X-Team", "shop").within(5*time.Second), "/cart"),
			get("shop.example/cart").at(routemodel.Inner).isNotFound(),
			get("shop.example/api/cart").isNotFound(),
		}
	}
	both := shared(9898, map[string]int32{"shop-primary": 90, "shop-canary": 10})
	return []Shape{
		{Name: "flagger-canary.start", Owner: tenant, Drops: "CORS and retries", Routes: onGateway(0), Examples: examples(service(tenant, "shop-primary", 9898))},
		{Name: "flagger-canary.midway", Owner: tenant, Routes: onGateway(10), Examples: examples(both)},
		{
			Name: "flagger-canary.mesh", Owner: tenant, NoHTTPRoute: "gateways[0]",
			Routes:   []routing.Route{{Name: "shop", Hosts: []string{clusterHost}, Gateways: []string{routemodel.Mesh}, Rules: []routing.Rule{{Prefix: "/", Backends: split(10)}}}},
			Examples: []Example{get(clusterHost + "/cart").at(routemodel.Mesh).reaches(both), get(clusterHost + "/cart").isNotFound()},
		},
	}
}
