package plugin_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const (
	appTemplate = `metadata: {namespace: TEAM, name: app, labels: {app: app}}, spec: {containers: [{name: app, image: "` + harness.EchoImage + `", ports: [{containerPort: 8080}]}]}`
	appPod      = `{apiVersion: v1, kind: Pod, ` + appTemplate + `}`
	appService  = `{apiVersion: v1, kind: Service, metadata: {namespace: TEAM, name: app}, spec: {selector: {app: app}, ports: [{name: http, port: 80, targetPort: 8080}]}}`
	toApp       = "name: app, port: 80"
	onGateway   = "parentRefs: [{namespace: kubeflow, name: kubeflow-gateway}]"
	appPath     = "/TEAM/app"
)

func route(name, prefix, backend, spec string) string {
	return fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: TEAM, name: %s},
  spec: {%s, rules: [{matches: [{path: {value: %s}}], backendRefs: [{%s}]}]}}`, name, spec, prefix, backend)
}

// gateway is called after the test's namespace, and admits routes only from its own.
func gateway(class string) string {
	address, _ := url.Parse(harness.Cluster.GatewayURL)
	return fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {namespace: kubeflow, name: TEAM},
  spec: {gatewayClassName: %s, listeners: [{name: web, protocol: HTTP, port: %s}]}}`, class, address.Port())
}

func (t team) decode(manifest string) client.Object {
	objects, err := cluster.Decode(strings.NewReader("---\n" + t.fill(manifest)))
	harness.Must(t, err)
	return objects[0]
}

// appFails expects the same cause for the URL and for the route, and the plugin's status from the gateway.
func (t team) appFails(cause, text string, manifests ...string) {
	t.Helper()
	t.create(manifests...)
	t.hasCause("httproute/app", cause, text)
	t.answers(appPath, t.hasCause("SITE"+appPath, cause, text).HTTPStatus)
}

func TestFaultsOfAnyonesRoutes(t *testing.T) {
	const onOwnGateway = "parentRefs: [{namespace: kubeflow, name: TEAM}]"
	plain := route("app", appPath, toApp, onGateway)
	runCases(t, map[string]func(team){
		"nothing has the path": func(t team) { t.answers(appPath, t.hasCause("SITE"+appPath, "route NoRoute", "matches").HTTPStatus) },
		"the Gateway is missing": func(t team) {
			t.appFails("gateway GatewayNotFound", "kubeflow/TEAM", appPod, appService, route("app", appPath, toApp, onOwnGateway))
		},
		"nothing runs the Gateway": func(t team) {
			t.create(appPod, appService, gateway("absent"), route("app", appPath, toApp, onOwnGateway))
			t.hasCause("SITE"+appPath, "gateway GatewayNotProgrammed", "kubeflow/TEAM")
		},
		"the Gateway does not admit the namespace": func(t team) {
			t.appFails("route NotAllowedByListeners", "Accepted=False", appPod, appService, gateway("traefik"), route("app", appPath, toApp, onOwnGateway))
		},
		"the route is for another host": func(t team) {
			t.create(appPod, appService, route("app", appPath, toApp, onGateway+", hostnames: [TEAM.example]"))
			t.isHealthy("httproute/app")
			t.isHealthy("https://TEAM.example" + appPath)
			t.answers(appPath, t.hasCause("SITE"+appPath, "gateway NoMatchingHost", "on TEAM.example, and not on 127.0.0.1").HTTPStatus)
		},
		"no ReferenceGrant": func(t team) {
			t.appFails("route RefNotPermitted", "ResolvedRefs=False", route("app", appPath, "namespace: default, name: kubernetes, port: 443", onGateway))
		},
		"the Service is missing": func(t team) { t.appFails("service ServiceNotFound", "TEAM/app", appPod, plain) },
		"the Service lacks the port": func(t team) {
			t.appFails("service PortNotFound", "no port 81, only 80", appPod, appService, route("app", appPath, "name: app, port: 81", onGateway))
		},
		"the pod lacks the named port": func(t team) {
			t.create(strings.Replace(appPod, harness.EchoImage, harness.ManualImage, 1), strings.Replace(appService, "8080", "web", 1), plain)
			t.hasCause("httproute/app", "service TargetPortNotFound", "named web")
		},
		"there is no pod": func(t team) { t.appFails("pod NoPod", "app=app", appService, plain) },
		"the Deployment is scaled to zero": func(t team) {
			t.appFails("pod ScaledToZero", "Deployment app", appService, plain, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: TEAM, name: app},
  spec: {replicas: 0, selector: {matchLabels: {app: app}}, template: {`+appTemplate+`}}}`)
		},
		"the waypoint is missing": func(t team) {
			t.create(appPod, strings.Replace(appService, "name: app}", `name: app, labels: {istio.io/use-waypoint: absent, istio.io/ingress-use-waypoint: "true"}}`, 1),
				`{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {namespace: TEAM, name: app},
  spec: {hosts: ["*"], gateways: [kubeflow/kubeflow-gateway], http: [{match: [{uri: {prefix: /TEAM/}}], route: [{destination: {host: app}}]}]}}`)
			t.hasCause("vs/app", "waypoint WaypointNotReady", "TEAM/absent")
		},
		"Traefik gives two Services one name": func(t team) {
			other := team{t.T, t.name + "-a"}
			other.create("{apiVersion: v1, kind: Namespace, metadata: {name: TEAM}}", appPod, appService, route("app", appPath, toApp, onGateway))
			other.isHealthy("httproute/app")
			longer := strings.NewReplacer("name: app", "name: a-app")
			t.create(longer.Replace(appPod), longer.Replace(appService), route("first", appPath, longer.Replace(toApp), onGateway))
			t.hasCause("httproute/first", "competing NameCollision", "TEAM-a/app")
			harness.Edit(t, t.name, "first", func(route *gatewayv1.HTTPRoute) {
				route.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(harness.Await[corev1.Service](t, t.name, "a-app"), corev1.SchemeGroupVersion.WithKind("Service"))}
				route.Labels = map[string]string{owned.OwnerKindLabel: "service"}
			})
			if found, code := t.overview(); code != 1 || !strings.Contains(fmt.Sprint(found.Findings), "NameCollision") {
				t.Errorf("the overview is %+v, with code %d", found, code)
			}
			harness.Eventually(t, func() error {
				a, b := harness.FetchEcho(t, t.fill(appPath), nil).Pod, harness.FetchEcho(t, other.fill(appPath), nil).Pod
				return harness.Expect(a == b, "the gateway keeps %s and %s apart", a, b)
			})
		},
		"a policy of the Gateway API is on the Service": func(t team) {
			t.create(appPod, appService, plain)
			t.isHealthy("httproute/app")
			t.create(`{apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy, metadata: {namespace: TEAM, name: tls},
  spec: {targetRefs: [{group: "", kind: Service, name: app}], validation: {hostname: app.example, wellKnownCACertificates: System}}}`)
			t.awaitTrace("httproute/app", func(chain harness.Chain) bool {
				return chain.Code == 3 && chain.Verdict == "unknown" && strings.Contains(fmt.Sprint(chain.Chain), t.fill("does not evaluate BackendTLSPolicy TEAM/tls"))
			})
		},
		"a route of another Gateway has part of the path": func(t team) {
			other := strings.NewReplacer("name: app", "name: other", "app: app", "app: other")
			t.create(appPod, appService, route("app", appPath, toApp, onGateway), other.Replace(appPod), other.Replace(appService),
				strings.Replace(gateway("traefik"), "protocol:", "allowedRoutes: {namespaces: {from: All}}, protocol:", 1), route("thief", appPath+"/api", other.Replace(toApp), onOwnGateway))
			t.awaitTrace("SITE"+appPath+"/api", func(chain harness.Chain) bool { return strings.Contains(fmt.Sprint(chain.Chain), "It wins over") })
			harness.Eventually(t, func() error {
				pod := harness.FetchEcho(t, t.fill(appPath+"/api"), nil).Pod
				return harness.Expect(pod == "other", "the gateway sends it to %s", pod)
			})
		},
		"a route of another kind has the host": func(t team) {
			t.create(appPod, appService, route("app", appPath, toApp, onGateway+", hostnames: [TEAM.example]"))
			t.isHealthy("httproute/app")
			t.create(`{apiVersion: gateway.networking.k8s.io/v1, kind: GRPCRoute, metadata: {namespace: TEAM, name: calls}, spec: {` + onGateway + `, hostnames: [TEAM.example]}}`)
			t.awaitTrace("httproute/app", func(chain harness.Chain) bool {
				return chain.Code == 3 && strings.Contains(fmt.Sprint(chain.Chain), t.fill("does not evaluate GRPCRoute TEAM/calls"))
			})
		},
		"a route redirects to itself": func(t team) {
			t.create(strings.Replace(route("app", appPath, "", onGateway), "backendRefs: [{}]",
				"filters: [{type: RequestRedirect, requestRedirect: {path: {type: ReplaceFullPath, replaceFullPath: /TEAM/app/}}}]", 1))
			t.hasCause("SITE"+appPath, "route RedirectLoop", "TEAM/app")
		},
		"a tenant calls its own policy harmless": func(t team) {
			t.create(appPod, appService, plain, `{apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy,
  metadata: {namespace: TEAM, name: tls, annotations: {routing.kubeflow.org/harmless: "true"}},
  spec: {targetRefs: [{group: "", kind: Service, name: app}], validation: {hostname: app.example, wellKnownCACertificates: System}}}`)
			t.isHealthy("httproute/app")
			harness.Edit(t, "", t.name, func(n *corev1.Namespace) { n.Labels["app.kubernetes.io/part-of"] = "kubeflow-profile" })
			t.awaitTrace("httproute/app", func(chain harness.Chain) bool {
				return chain.Code == 3 && strings.Contains(fmt.Sprint(chain.Chain), t.fill("does not evaluate BackendTLSPolicy TEAM/tls"))
			})
		},
		"the issuer of tokens has no pod": func(t team) {
			t.create(appPod, appService, `{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {namespace: TEAM, name: own},
  spec: {selector: {istio: TEAM}, servers: [{port: {name: http, protocol: HTTP, number: 80}, hosts: [TEAM.example]}]}}`,
				strings.Replace(appPod, "name: app, labels: {app: app}", "name: ingress, labels: {istio: TEAM}", 1),
				`{apiVersion: security.istio.io/v1, kind: RequestAuthentication, metadata: {namespace: TEAM, name: login},
  spec: {jwtRules: [{issuer: "http://dex.TEAM.svc.cluster.local:5556/dex"}]}}`,
				`{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {namespace: TEAM, name: app},
  spec: {hosts: ["*"], gateways: [own], http: [{route: [{destination: {host: app}}]}]}}`)
			t.hasCause("virtualservice/app", "login LoginDown", "Service TEAM/dex")
			t.create(strings.Replace(appService, "name: app}", "name: dex}", 1))
			t.hasCause("virtualservice/app", "login LoginDown", "port 5556")
			harness.Edit(t, t.name, "dex", func(service *corev1.Service) { service.Spec.Ports[0].Port = 5556 })
			t.awaitTrace("virtualservice/app", func(chain harness.Chain) bool { return chain.Code == 3 })
		},
		"the Istio Gateway has no pod": func(t team) {
			t.create(appPod, appService, `{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {namespace: TEAM, name: own},
  spec: {selector: {istio: absent}, servers: [{port: {name: http, protocol: HTTP, number: 80}, hosts: [TEAM.example]}]}}`,
				`{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {namespace: TEAM, name: app},
  spec: {hosts: ["*"], gateways: [own], http: [{route: [{destination: {host: app}}]}]}}`)
			t.hasCause("virtualservice/app", "gateway GatewayNotRunning", "istio=absent")
		},
	})
}

// The Gateway keeps its last status.
func TestTraefikIsScaledToZero(test *testing.T) {
	t := newTeam(test)
	traefik := t.decode(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: TEAM, name: traefik, labels: {app.kubernetes.io/name: traefik}},
  spec: {replicas: 0, selector: {matchLabels: {app: app}}, template: {` + appTemplate + `}}}`)
	t.create(appPod, appService, route("app", appPath, toApp, onGateway))
	t.isHealthy("httproute/app")
	harness.Create(t, traefik)
	defer harness.Delete(t, traefik)
	t.hasCause("httproute/app", "gateway GatewayNotRunning", "Deployment TEAM/traefik")
}

func TestAnImportersRoute(test *testing.T) {
	t := newTeam(test)
	command := exec.Command(process.Root("bin", "model-controller"), "--metrics-bind-address=0", "--health-probe-bind-address=0")
	command.Env = append([]string{"KUBECONFIG=" + harness.Cluster.Kubeconfig, "ROUTE_HOST_TEMPLATE={name}.{namespace}.models.example"}, harness.Ambient...)
	importer, err := process.Start(command, filepath.Join(t.TempDir(), "importer.log"))
	harness.Must(t, err)
	t.Cleanup(importer.Stop)
	t.create(appPod, strings.Replace(appService, "name: app}", `name: app, labels: {routing.kubeflow.org/expose: "true"}}`, 1))

	const address = "http://app.TEAM.models.example/v1/predict"
	host := http.Header{"Host": {t.fill("app.TEAM.models.example")}}
	harness.Fetch(t, "/v1/predict", host, http.StatusOK)
	t.isHealthy("svc/app")
	if chain := t.isHealthy(address); chain.Chain[0].Message != t.fill("Service TEAM/app") {
		t.Errorf("the URL does not lead to its owner: %+v", chain)
	}
	if found, _ := t.overview(); len(found.Routes) != 1 || found.Routes[0] != (row{Kind: "service", Backend: "HTTPRoute", Ready: 1}) {
		t.Errorf("the overview is %+v", found)
	}
	harness.Delete(t, harness.Await[corev1.Pod](t, t.name, "app"), client.GracePeriodSeconds(0))
	harness.Fetch(t, "/v1/predict", host, t.hasCause(address, "pod NoPod", "app=app").HTTPStatus)
}
