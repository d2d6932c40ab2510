package shapes

import (
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// openDataHub returns the HTTPRoutes of Open Data Hub's controllers, and one OpenShift Route.
func openDataHub() []Shape {
	notebook, registry, mlflow := service(tenant, "lab", 8888), service(tenant, "models", 8080), service(platform, "mlflow", 8443)
	return []Shape{{
		Name: "odh-notebook", Owner: tenant, HTTPRouteNamespace: routemodel.Central,
		Routes: []routing.Route{route("lab", routing.Rule{Prefix: routing.NotebookPath(tenant, "lab"), ForwardBarePath: true, Service: "lab", Port: 8888})},
		Examples: []Example{
			get("/notebook/research/lab").reaches(notebook),
			get("/notebook/research/lab/api/kernels").reaches(notebook),
			get("/notebook/research/lab2").isNotFound(),
		},
	}, {
		Name: "odh-model-registry", Owner: tenant,
		Routes: []routing.Route{{Name: "models", Namespace: routemodel.Central, Rules: []routing.Rule{
			{Prefix: "/model-registry/models/", ForwardBarePath: true, Rewrite: "/", Service: "models", Port: 8080},
		}}},
		Examples: []Example{
			get("/model-registry/models/").reachesAs(registry, "/"),
			get("/model-registry/models/api/versions?page=2").reachesAs(registry, "/api/versions?page=2"),
			get("/model-registry/other/").isNotFound(),
		},
	}, {
		Name: "odh-mlflow",
		Routes: []routing.Route{{Name: "mlflow", Namespace: platform, Rules: []routing.Rule{
			{Prefix: "/mlflow", ForwardBarePath: true, Service: "mlflow", Port: 8443},
			{Prefix: "/mlflow/v1", ForwardBarePath: true, Rewrite: "/v1", Service: "mlflow", Port: 8443},
		}}},
		Examples: []Example{
			get("/mlflow").reaches(mlflow),
			get("/mlflow/v10/runs").reaches(mlflow),
			get("/mlflow/v1").reachesAs(mlflow, "/v1"),
			get("/mlflow/v1/traces").reachesAs(mlflow, "/v1/traces"),
		},
	}, {
		Name: "odh-model", Owner: tenant, Drops: "TLS to the back end",
		Routes: []routing.Route{onHost(irisHost, "iris", routing.Rule{Prefix: "/", Service: "iris-transformer", Port: 80, Timeout: 2 * 30 * time.Second})},
		Examples: []Example{
			get(irisHost + predict).reaches(service(tenant, "iris-transformer", 80).within(time.Minute)),
			get(predict).isNotFound(),
		},
	}}
}
