package shapes

import (
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	hasNoBarePath = "does not match the bare path"
	stringPrefix  = "the paths that continue the prefix inside a segment"
)

// kubeflow returns the VirtualServices in Kubeflow's manifests.
func kubeflow() []Shape {
	webAppRoute := route("web-app", routing.Rule{
		Prefix: "/jupyter/", Rewrite: "/", Service: "web-app", Port: 80, Headers: routing.Headers{Add: map[string]string{"x-forwarded-prefix": "/jupyter"}},
	})
	webApp := service(platform, "web-app", 80).withHeader("X-Forwarded-Prefix", "/jupyter")
	pipelines := service(platform, "pipelines", 80).within(300 * time.Second)
	workspacesUI, dashboard := service(platform, "workspaces-ui", 8080), service(platform, "dashboard", 80)
	return []Shape{{
		Name: "web-app", Owner: platform, Routes: []routing.Route{webAppRoute},
		Examples: []Example{
			get("/jupyter/").reachesAs(webApp, "/"),
			get("/jupyter/api/config?ns=a").reachesAs(webApp, "/api/config?ns=a"),
			get("/jupyterlab/").isNotFound(),
			get("/jupyter").gainsASlash().whereTheOriginal(hasNoBarePath),
		},
	}, {
		Name: "unchanged-prefix", Owner: platform,
		Routes: []routing.Route{
			route("login", routing.Rule{Prefix: "/dex/", Service: "login", Port: 5556}),
			route("registry", routing.Rule{Prefix: "/api/model_registry/", Service: "registry", Port: 8080}),
			route("access", routing.Rule{
				Prefix: "/kfam/", Rewrite: "/kfam/", Service: "access", Port: 8081, Headers: routing.Headers{Add: map[string]string{"x-forwarded-prefix": "/kfam"}},
			}),
		},
		Examples: []Example{
			get("/dex/auth?state=1").reaches(service(platform, "login", 5556)),
			get("/api/model_registry/v1/models").reaches(service(platform, "registry", 8080)),
			get("/kfam/v1/bindings").reaches(service(platform, "access", 8081).withHeader("X-Forwarded-Prefix", "/kfam")),
			get("/api/other").isNotFound(),
			get("/dex").gainsASlash().whereTheOriginal(hasNoBarePath),
		},
	}, {
		Name: "pipelines-ui", Owner: platform, Drops: stringPrefix,
		Routes: []routing.Route{route("pipelines", routing.Rule{Prefix: "/pipeline", ForwardBarePath: true, Service: "pipelines", Port: 80, Timeout: 300 * time.Second})},
		Examples: []Example{
			get("/pipeline?ns=a").reaches(pipelines),
			get("/pipeline/apis/runs").reaches(pipelines),
			get("/pipelineX").isNotFound().whereTheOriginal("forwards it"),
		},
	}, {
		Name: "pipelines-metadata", Owner: platform, Drops: stringPrefix,
		Routes: []routing.Route{route("metadata", routing.Rule{Prefix: "/ml_metadata.MetadataStoreService/", Service: "metadata", Port: 9090})},
		Examples: []Example{
			get("/ml_metadata.MetadataStoreService/GetArtifacts").reaches(service(platform, "metadata", 9090)),
			get("/ml_metadata.Other/Get").isNotFound().whereTheOriginal("forwards it"),
		},
	}, {
		// One route, since Istio does not rank the prefixes of two VirtualServices.
		Name: "workspaces", Owner: platform,
		Routes: []routing.Route{route("workspaces",
			routing.Rule{Prefix: "/workspaces/", ForwardBarePath: true, Rewrite: "/", Service: "workspaces-ui", Port: 8080},
			routing.Rule{Prefix: "/workspaces/api/", Rewrite: "/api/", Service: "workspaces-api", Port: 4000},
		)},
		Examples: []Example{
			get("/workspaces").reachesAs(workspacesUI, "/"),
			get("/workspaces/main.js").reachesAs(workspacesUI, "/main.js"),
			get("/workspaces/apidocs").reachesAs(workspacesUI, "/apidocs"),
			get("/workspaces/api/v1/kinds").reachesAs(service(platform, "workspaces-api", 4000), "/api/v1/kinds"),
			get("/workspaces/api").gainsASlash().whereTheOriginal("sends it to the UI"),
		},
	}, {
		// The other route is younger and later by name, and must still win.
		Name: "dashboard", Owner: platform,
		Routes: []routing.Route{{Name: "dashboard", CatchAll: true, Rules: []routing.Rule{{Prefix: "/", Service: "dashboard", Port: 80}}}, webAppRoute},
		Examples: []Example{
			get("/").reaches(dashboard),
			get("/_/jupyter/?ns=a").reaches(dashboard),
			get("/jupyter/new").reachesAs(webApp, "/new"),
		},
	}}
}
