//go:build istio

package istio_test

import "github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"

// fault is a mistake around a Notebook that keeps its owner out, or lets a stranger in.
type fault struct {
	name string
	// says is a step of the trace with its reason.
	says  string
	plant func(*planter)
}

func adding(name, fields string) func(*planter)   { return func(p *planter) { p.add(name, fields) } }
func patching(name, fields string) func(*planter) { return func(p *planter) { p.patch(name, fields) } }
func removing(name string) func(*planter)         { return func(p *planter) { p.remove(name) } }
func inRule(fields string) func(*planter)         { return func(p *planter) { p.setInRule(fields) } }
func inMesh(fields string) func(*planter)         { return func(p *planter) { p.setInMesh(fields) } }

func policy(namespace, spec string) func(*planter) {
	return adding("AuthorizationPolicy "+namespace+"/fault-", "spec: {"+spec+"}")
}

func servers(list string) func(*planter) { return patching(theGateway, "spec: {servers: ["+list+"]}") }

func rival(host, fields string) func(*planter) {
	return adding("VirtualService TEAM/a-rival-", `spec: {gateways: [kubeflow/kubeflow-gateway], hosts: ["`+host+`"], `+fields+"}")
}

func together(plants ...func(*planter)) func(*planter) {
	return func(p *planter) {
		for _, plant := range plants {
			plant(p)
		}
	}
}

const (
	labHost     = "lab.TEAM.svc.cluster.local"
	toDashboard = "route: [{destination: {host: dashboard.kubeflow.svc.cluster.local, port: {number: 80}}}]"
	plainServer = `{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"]}`
	noTLS       = "trafficPolicy: {tls: {mode: DISABLE}}"
	userIs      = `when: [{key: "request.headers[kubeflow-userid]", `
	anIngress   = "metadata: {annotations: {kubernetes.io/ingress.class: istio}}, spec: {rules: [{host: kubeflow.example, http: {paths: [{path: /x, pathType: Prefix, backend: {service: {name: lab, port: {number: 80}}}}]}}]}"
)

// faultsOfAnyProfile each show in istiod's configuration, and so do those of the next two lists.
var faultsOfAnyProfile = []fault{
	{"the Gateway is gone", "gateway GatewayNotFound", removing(theGateway)},
	{"the Gateway selects no pod", "gateway GatewayNotRunning", patching(theGateway, "spec: {selector: {istio: absent}}")},
	{"the Gateway serves another host", "gateway NoMatchingHost", servers(`{port: {number: 80, name: http, protocol: HTTP}, hosts: [other.example]}`)},
	{"the Gateway admits another namespace", "gateway NoMatchingHost", servers(`{port: {number: 80, name: http, protocol: HTTP}, hosts: ["kubeflow/*"]}`)},
	{"the Gateway's port is not the Service's", "gateway CannotKnow", servers(`{port: {number: 81, name: http, protocol: HTTP}, hosts: ["*"]}`)},
	{"the Gateway has only the port for HTTPS", "gateway CannotKnow", servers(`{port: {number: 443, name: http, protocol: HTTP}, hosts: ["*"]}`)},
	{"the Gateway redirects to no HTTPS", "gateway CannotKnow", servers(`{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"], tls: {httpsRedirect: true}}`)},
	{"the Gateway binds to loopback", "gateway NotEvaluated", servers(`{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"], bind: 127.0.0.1}`)},
	{"another Gateway redirects the host", "gateway CannotKnow", adding("Gateway TEAM/fault-",
		`spec: {selector: {istio: ingressgateway}, servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: [kubeflow.example], tls: {httpsRedirect: true}}]}`)},
	{"istiod does not watch the profile", "gateway NotEvaluated",
		inMesh("discoverySelectors: [{matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [TEAM]}]}]")},

	{"the route is on another Gateway", "gateway GatewayNotFound", patching(labRoute, "spec: {gateways: [kubeflow/absent]}")},
	{"the route has another host", "gateway NoMatchingHost", patching(labRoute, "spec: {hosts: [other.example]}")},
	{"the route is not exported", "route NotExported", patching(labRoute, `spec: {exportTo: ["."]}`)},
	{"the route has another prefix", "route NoMatchingRule", inRule("match: [{uri: {prefix: /elsewhere/}}]")},
	{"the route needs a header", "route NoMatchingRule", inRule("match: [{uri: {prefix: /notebook/TEAM/lab/}, headers: {x-team: {exact: a}}}]")},
	{"the route needs another port", "route CannotKnow", inRule("match: [{uri: {prefix: /notebook/TEAM/lab/}, port: 81}]")},
	{"the route answers itself", "route NoBackend", inRule("route: null, rewrite: null, directResponse: {status: 503}")},
	{"the route redirects", "route CannotKnow", inRule("route: null, rewrite: null, redirect: {uri: /elsewhere/}")},
	{"the route names a subset", "route NotEvaluated", inRule("route: [{destination: {host: lab, subset: absent}}]")},
	{"the route has the wrong cluster domain", "service WrongClusterDomain", inRule("route: [{destination: {host: lab.TEAM.svc.corp.example, port: {number: 80}}}]")},
	{"the route has the wrong port", "service PortNotFound", inRule("route: [{destination: {host: lab, port: {number: 81}}}]")},
	{"the route leads to another server", "service CannotKnow", inRule(toDashboard)},
	{"the route removes the user", "policies NobodyAllowed", inRule("headers: {request: {remove: [kubeflow-userid]}}")},
	{"the route makes everyone the owner", "policies OpenToStrangers", inRule("headers: {request: {set: {kubeflow-userid: TEAM@example.com}}}")},

	{"a route names the host", "competing HostTaken", rival("kubeflow.example", "http: [{match: [{uri: {prefix: /x/}}], "+toDashboard+"}]")},
	{"a route takes all of the domain", "competing Shadowed", rival("*.example", "http: [{"+toDashboard+"}]")},
	{"a younger route has a narrow export", "competing Shadowed", rival("*", "exportTo: [istio-system], http: [{match: [{uri: {prefix: /notebook/}}], "+toDashboard+"}]")},
	{"an Ingress names the host", "competing HostTaken", adding("Ingress TEAM/fault-", anIngress)},

	{"the Service is not exported", "service NotExported", patching(labService, `metadata: {annotations: {networking.istio.io/exportTo: "."}}`)},
	{"the Service selects nothing", "service SelectorMismatch", patching(labService, "spec: {selector: {statefulset: other}}")},
	{"the Service has the wrong target port", "pod CannotKnow", patching(labService, "spec: {ports: [{name: http, port: 80, targetPort: 9999}]}")},
	{"the Service names a missing port", "service TargetPortNotFound", patching(labService, "spec: {ports: [{name: http, port: 80, targetPort: absent}]}")},

	{"the gateway denies everyone", "policies DeniedByPolicy", policy("istio-system", atIngress+", action: DENY, rules: [{}]")},
	{"the gateway allows nobody", "policies NobodyAllowed", patching("AuthorizationPolicy istio-system/istio-ingressgateway", "spec: {rules: null}")},
	{"the provider is mistyped", "policies UnknownProvider", policy("istio-system", atIngress+", action: CUSTOM, provider: {name: oauth2-prxy}, rules: [{}]")},
}

var faultsWithSidecars = []fault{
	{"the owner's policy is gone", "policies NobodyAllowed", removing(ownerGrant)},
	{"the owner is misspelt", "policies UserNotAllowed", patching(ownerGrant, "spec: {rules: [{"+userIs+"values: [TEAM@Example.com]}]}]}")},
	{"the policy names another gateway", "policies NobodyAllowed", patching(ownerGrant, "spec: {rules: [{from: [{source: {principals: [cluster.local/ns/edge/sa/other]}}]}]}")},
	{"the profile denies its owner", "policies DeniedByPolicy", policy("TEAM", "action: DENY, rules: [{"+userIs+"values: [TEAM@example.com]}]}]")},
	{"the profile allows everyone", "policies OpenToStrangers", policy("TEAM", "rules: [{}]")},
	{"the profile allows any user", "policies OpenToStrangers", policy("TEAM", "rules: [{"+userIs+`values: ["*"]}]}]`)},
	{"the profile allows a domain", "policies OpenToStrangers", policy("TEAM", "rules: [{"+userIs+`values: ["*@example.com"]}]}]`)},
	{"the profile allows a prefix", "policies OpenToStrangers", policy("TEAM", "rules: [{"+userIs+`values: ["str*"]}]}]`)},
	{"the profile opens a method", "policies OpenToStrangers", policy("TEAM", "rules: [{to: [{operation: {methods: [POST]}}]}]")},
	{"the profile opens the API", "policies OpenToStrangers", policy("TEAM", "rules: [{to: [{operation: {paths: [/notebook/TEAM/lab/api/*]}}]}]")},
	{"the mesh allows the gateway", "policies OpenToStrangers", policy("istio-system", "rules: [{from: [{source: {namespaces: [istio-system]}}]}]")},
	{"no policy is left", "policies OpenToStrangers", together(
		patching(ownerGrant, `metadata: {annotations: {istio.io/dry-run: "true"}}`), removing("AuthorizationPolicy istio-system/global-deny-all"))},
	{"the route rewrites to an open path", "policies OpenToStrangers", inRule("rewrite: {uri: /metrics}")},
	{"the pod has no sidecar", "policies OpenToStrangers", patching(labPod, "metadata: {annotations: {sidecar.istio.io/status: null}, labels: {security.istio.io/tlsMode: null}}")},
	{"a DestinationRule disables TLS", "policies NoMutualTLS", adding("DestinationRule TEAM/fault-", "spec: {host: lab, "+noTLS+"}")},
	{"the mesh's DestinationRule disables TLS", "policies NoMutualTLS", adding("DestinationRule istio-system/fault-", `spec: {host: "*.local", `+noTLS+"}")},
	{"a DestinationRule disables TLS for the port", "transport NotEvaluated", adding("DestinationRule TEAM/fault-",
		"spec: {host: "+labHost+", trafficPolicy: {portLevelSettings: [{port: {number: 80}, tls: {mode: DISABLE}}]}}")},
	{"a PeerAuthentication disables TLS", "policies NoMutualTLS", adding("PeerAuthentication TEAM/fault-", "spec: {mtls: {mode: DISABLE}}")},
	{"plain text meets STRICT", "transport TLSMismatch", together(
		adding("PeerAuthentication TEAM/fault-", "spec: {selector: {matchLabels: {statefulset: lab}}, mtls: {mode: STRICT}}"),
		patching(labPod, "metadata: {labels: {security.istio.io/tlsMode: disabled}}"))},
	{"automatic TLS is off", "policies NoMutualTLS", inMesh("enableAutoMtls: false")},
	{"the port is TCP", "service NotEvaluated", patching(labService, "spec: {ports: [{name: tcp, port: 80, targetPort: 8888}]}")},
}

const toLab = "targetRefs: [{kind: Service, name: lab}]"

var faultsInAmbient = []fault{
	{"the gateway skips the waypoint", "policies NobodyAllowed", patching(labService, "metadata: {labels: {istio.io/ingress-use-waypoint: null}}")},
	{"the waypoint is missing", "waypoint WaypointNotReady", patching(labService, "metadata: {labels: {istio.io/use-waypoint: absent}}")},
	{"the waypoint allows everyone", "policies OpenToStrangers", policy("TEAM", toLab+", rules: [{}]")},
	{"the waypoint allows a domain", "policies OpenToStrangers", policy("TEAM", toLab+", rules: [{"+userIs+`values: ["*@example.com"]}]}]`)},
	{"the waypoint denies the path", "policies DeniedByPolicy", policy("TEAM", toLab+", action: DENY, rules: [{to: [{operation: {paths: [/notebook/*]}}]}]")},
	{"ztunnel denies the port", "policies DeniedByPolicy", policy("TEAM", `action: DENY, rules: [{to: [{operation: {methods: [PUT], ports: ["8888"]}}]}]`)},
	{"ztunnel admits the gateway itself", "policies OpenToStrangers", together(
		patching(labService, "metadata: {labels: {istio.io/ingress-use-waypoint: null}}"), policy("TEAM", "rules: [{from: [{source: {namespaces: [istio-system]}}]}]"))},
	{"a route at the waypoint answers", "waypoint NotEvaluated", adding("VirtualService TEAM/fault-", "spec: {hosts: [lab], http: [{directResponse: {status: 503}}]}")},
}

func withLogin(plant func(*planter)) func(*planter) { return together((*planter).addLogin, plant) }

func tokenRule(fields string) func(*planter) {
	return patching("RequestAuthentication istio-system/login",
		"spec: {jwtRules: [{issuer: https://login.example.test, outputClaimToHeaders: [{header: kubeflow-userid, claim: email}], "+fields+"}]}")
}

// faultsBeyondIstiod do not show in its configuration, or only after a restart, or in parts that package xds does not follow.
var faultsBeyondIstiod = []fault{
	{"the TLS Secret is missing", "gateway CertificateNotFound", servers(`{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"], tls: {httpsRedirect: true}},
  {port: {number: 443, name: https, protocol: HTTPS}, hosts: ["*"], tls: {mode: SIMPLE, credentialName: absent}}`)},
	{"the gateway admits no connection", "gateway BlockedByNetworkPolicy", adding("NetworkPolicy istio-system/fault-", "spec: {podSelector: {}}")},
	{"the profile admits no connection", "network BlockedByNetworkPolicy", adding("NetworkPolicy TEAM/fault-", "spec: {podSelector: {}}")},
	{"the gateway may connect to nothing", "network BlockedByNetworkPolicy", adding("NetworkPolicy istio-system/fault-", "spec: {podSelector: {}, policyTypes: [Egress]}")},
	{"oauth2-proxy has no pod", "login LoginDown", withLogin(patching("Pod istio-system/oauth2-proxy", "metadata: {labels: {app: other}}"))},
	{"oauth2-proxy admits another gateway", "login LoginDown", withLogin(patching("NetworkPolicy istio-system/oauth2-proxy", "spec: {ingress: [{from: [{podSelector: {matchLabels: {istio: other}}}]}]}"))},
	{"oauth2-proxy's token is not passed on", "login CannotKnow", withLogin(inMesh(
		`extensionProviders: [{name: oauth2-proxy, envoyExtAuthzHttp: {service: oauth2-proxy.istio-system.svc.cluster.local, port: 80}}]`))},
	{"the token needs another audience", "login NotEvaluated", tokenRule(`audiences: [other], jwks: '{"keys": []}'`)},
	{"the token is looked for elsewhere", "login NotEvaluated", tokenRule(`fromHeaders: [{name: x-other}], jwks: '{"keys": []}'`)},
	{"nothing checks the login's token", "policies DeniedByPolicy", withLogin(removing("RequestAuthentication istio-system/login"))},
	{"nothing sets the user's header", "login CannotKnow", removing("RequestAuthentication istio-system/login")},
	{"no route is exported", "gateway NotEvaluated", inMesh(`defaultVirtualServiceExportTo: ["."]`)},
	{"the port bypasses the sidecar", "policies OpenToStrangers", patching(labPod, `metadata: {annotations: {traffic.sidecar.istio.io/excludeInboundPorts: "8888"}}`)},
	{"the route injects errors", "route NotEvaluated", inRule("fault: {abort: {httpStatus: 500, percentage: {value: 100}}}")},
	{"an EnvoyFilter is at the gateway", "policies NotEvaluated", adding("EnvoyFilter istio-system/fault-", anEnvoyFilter)},
	{"an EnvoyFilter has our label", "policies NotEvaluated", adding("EnvoyFilter istio-system/fault-", "metadata: {labels: {app.kubernetes.io/name: kubeflow-ingress-guards}}, "+anEnvoyFilter)},
	{"a tenant vouches for its WasmPlugin", "policies NotEvaluated", adding("WasmPlugin TEAM/fault-", `metadata: {annotations: {routing.kubeflow.org/harmless: "true"}}, spec: {url: file:///absent.wasm}`)},
	{"a WasmPlugin is at the sidecar", "policies NotEvaluated", adding("WasmPlugin TEAM/fault-", "spec: {url: file:///absent.wasm}")},
	{"a Sidecar sends the port elsewhere", "policies NotEvaluated", adding("Sidecar TEAM/fault-", "spec: {ingress: [{port: {number: 8888, protocol: HTTP, name: http}, defaultEndpoint: '127.0.0.1:1'}]}")},
	{"a ServiceEntry has the Service's name", "service NotEvaluated", adding("ServiceEntry istio-system/fault-", "spec: {hosts: ["+labHost+"], ports: [{number: 80, name: http, protocol: HTTP}]}")},
	{"a slice adds a foreign address", "endpoints CannotKnow", adding("EndpointSlice TEAM/fault-",
		"metadata: {labels: {kubernetes.io/service-name: lab}}, addressType: IPv4, ports: [{name: http-lab, port: 8888}], endpoints: [{addresses: [10.245.0.1]}]")},
	{"a stopped controller has not started the server", "pod ControllerNotRunning", patching("StatefulSet TEAM/lab", "spec: {replicas: 0}")},
}

const anEnvoyFilter = "spec: {workloadSelector: {labels: {istio: ingressgateway}}, configPatches: [{applyTo: VIRTUAL_HOST, patch: {operation: MERGE, value: {include_request_attempt_count: true}}}]}"

// harmless is what real sites have, and must leave the verdict at 0.
var harmless = together(
	servers(plainServer+`, {port: {number: 443, name: https, protocol: HTTPS}, hosts: ["*"], tls: {mode: SIMPLE, credentialName: present}}`),
	adding("Secret istio-system/present", "stringData: {note: only its name is read}"),
	adding("Gateway istio-system/second", "spec: {selector: {istio: ingressgateway}, servers: ["+plainServer+"]}"),
	adding("DestinationRule kubeflow/dashboard", "spec: {host: dashboard, trafficPolicy: {tls: {mode: ISTIO_MUTUAL}}}"),
	adding("DestinationRule TEAM/pool", "spec: {host: lab, trafficPolicy: {connectionPool: {tcp: {maxConnections: 1000}}}}"),
	adding("PeerAuthentication TEAM/strict", "spec: {mtls: {mode: STRICT}}"),
	adding("NetworkPolicy TEAM/from-istio", "spec: {podSelector: {}, ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: istio-system}}}]}]}"),
	adding("EnvoyFilter istio-system/reviewed", `metadata: {annotations: {routing.kubeflow.org/harmless: "true"}}, `+anEnvoyFilter),
	adding("ServiceEntry TEAM/outside", "spec: {hosts: [models.example], ports: [{number: 443, name: tls, protocol: TLS}]}"),
	// A tenant's pod gets none of the gateway's requests, whatever its labels.
	patching("Namespace /TEAM", "metadata: {labels: {app.kubernetes.io/part-of: kubeflow-profile}}"),
	adding("Pod TEAM/impostor", "metadata: {labels: {istio: ingressgateway}}, spec: {containers: [{name: a, image: a}]}"),
	func(p *planter) { harness.ReadyPod(p, string(p.team), "istio", stockIngress) },
	rival("model.example", "http: [{"+toDashboard+"}]"),
	policy("TEAM", "action: DENY, rules: [{to: [{operation: {methods: [TRACE]}}]}]"),
)
