package trace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestParseTarget(t *testing.T) {
	for args, want := range map[string]string{
		"Notebook/lab": "object notebook lab", "notebook lab": "object notebook lab", "notebook.kubeflow.org/lab": "object notebook.kubeflow.org lab",
		"/notebook/a/b/?token=hush":            "request {  /notebook/a/b/} { 0}",
		"HTTPS://Kubeflow.example":             "request { kubeflow.example /} {https 0}",
		"wss://kubeflow.example:8443/a#b":      "request { kubeflow.example /a} {https 8443}",
		"kubeflow.example/notebook/a/b":        "request { kubeflow.example /notebook/a/b} { 0}",
		"localhost:8080/a":                     "request { localhost /a} { 8080}",
		"kubeflow.example/a?next=https://hush": "request { kubeflow.example /a} { 0}",
		"lab":                                  "error", "notebook/team/lab?token=hush": "error", "notebook lab?token=hush": "error", "notebook/": "error",
		"ftp://a/?token=hush": "error", "https:///a": "error", "https://a:70000/": "error", "/%zz?token=hush": "error",
	} {
		target, err := ParseTarget(strings.Fields(args))
		got := "object " + target.resource + " " + target.name
		if r := target.request; r != nil {
			got = fmt.Sprintf("request {%s %s %s} %v", r.Method, r.Host, r.Path, target.address)
		}
		if err != nil && !strings.Contains(err.Error(), "hush") {
			got = "error"
		}
		if got != want {
			t.Errorf("%s: got %s, %v", args, got, err)
		}
	}
}

func TestAStepIsOKOnlyWithoutObjection(t *testing.T) {
	for want, check := range map[string]func(*Report){
		"ok, faulty false, complete true":       func(r *Report) { r.unevaluated(stepRoute, "Here", nil) },
		"unknown, faulty false, complete false": func(r *Report) { r.unevaluated(stepRoute, "Here", []string{"fault"}) },
		"broken, faulty true, complete true":    func(r *Report) { r.broken(stepRoute, "NoBackend", 0, "", ""); r.preferLaterCause() },
	} {
		r := &Report{}
		r.step(stepRoute, func(found *Report) string { check(found); return "all is well" })
		faulty, complete := r.conclude().Verdict()
		if got := fmt.Sprintf("%s, faulty %t, complete %t", r.Chain[0].State, faulty, complete); got != want || len(r.Chain) != 1 {
			t.Errorf("want %s, got %+v", want, r.Chain)
		}
	}
}

func TestWhichListenersARequestMeets(t *testing.T) {
	const (
		plain    = "{port: {number: 80, protocol: HTTP}, hosts: ['*']}"
		redirect = "{port: {number: 80, protocol: HTTP}, hosts: ['*'], tls: {httpsRedirect: true}}"
		secure   = "{port: {number: 443, protocol: HTTPS}, hosts: ['*/*.example'], tls: {mode: SIMPLE}}"
		high     = "{port: {number: 8080, protocol: HTTP}, hosts: ['*']}"
	)
	for _, test := range []struct {
		servers []string
		at      address
		ports   string
		doubts  bool
	}{
		{[]string{plain, secure}, address{}, "[80 443]", false},
		{[]string{plain, secure}, address{scheme: "http"}, "[80]", false},
		{[]string{plain, secure}, address{scheme: "https"}, "[443]", false},
		{[]string{redirect, secure}, address{scheme: "http"}, "[80 443]", false},
		{[]string{plain}, address{scheme: "https"}, "[80]", false},
		{[]string{plain}, address{"http", 8080}, "[80]", false},
		{[]string{plain, high}, address{"http", 8080}, "[8080]", false},
		{[]string{high}, address{scheme: "http"}, "[8080]", true},
		{[]string{secure}, address{scheme: "http"}, "[443]", true},
		{[]string{redirect}, address{}, "[80]", true},
	} {
		gateway := parse[*istiov1.Gateway](t, "spec: {servers: ["+strings.Join(test.servers, ", ")+"]}")
		chosen := chooseListeners(listenersOfIstio(gateway), []int{80, 443, 8080}, "kubeflow.example", test.at)
		var ports []int32
		for _, l := range chosen {
			ports = append(ports, l.port)
		}
		doubt := doubtAbout(chosen, test.at, func(l listener, port int32) bool { return l.port == port })
		if fmt.Sprint(ports) != test.ports || (doubt != "") != test.doubts {
			t.Errorf("%+v: got %v, and the doubt %q", test, ports, doubt)
		}
	}
}

func TestAControllerRunsOnlyByEvidence(t *testing.T) {
	const (
		ready    = "{status: {readyReplicas: 1}}"
		electing = "{spec: {template: {spec: {containers: [{args: [--leader-elect]}]}}}, status: {readyReplicas: 1}}"
		fresh    = "{spec: {holderIdentity: a, renewTime: '2026-01-01T11:59:50.000000Z'}}"
		stale    = "{spec: {holderIdentity: a, renewTime: '2026-01-01T11:50:00.000000Z'}}"
		released = "{spec: {holderIdentity: '', renewTime: '2026-01-01T11:59:59.000000Z'}}"
	)
	for given, runs := range map[[2]string]bool{
		{ready, ""}: true, {electing, fresh}: true, {"", fresh}: true, {ready, stale}: true,
		{"", ""}: false, {"{}", fresh}: false, {electing, ""}: false, {electing, stale}: false, {"", released}: false,
	} {
		c := controller{deployments: parse[[]appsv1.Deployment](t, "["+given[0]+"]"), leases: parse[[]coordinationv1.Lease](t, "["+given[1]+"]")}
		if why := c.whyDown(time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)); (why == "") != runs {
			t.Errorf("%q: got %q", given, why)
		}
	}
}

func TestWhoServesAnIngress(t *testing.T) {
	classes := parse[[]networkingv1.IngressClass](t, "[{metadata: {name: mesh}, spec: {controller: istio.io/ingress-controller}}]")
	for text, want := range map[string]string{
		"spec: {ingressClassName: istio, rules: [{host: a.example}, {}]}":                              "istio [a.example *]",
		"spec: {ingressClassName: mesh, defaultBackend: {}}":                                           "istio.io [*]",
		"metadata: {annotations: {kubernetes.io/ingress.class: istio}}, spec: {ingressClassName: no1}": "istio.io []",
		"spec: {ingressClassName: nginx}":                                                              "nginx []",
	} {
		found := ingressOf(parse[*networkingv1.Ingress](t, "{"+text+"}"), classes)
		if got := fmt.Sprint(found.vendor, " ", found.hosts); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestWhichTraefikKeepsNamesApart(t *testing.T) {
	for image, want := range map[string]bool{
		"traefik:v3.7.10": true, "traefik:3.6.25": true, "registry.example:5000/traefik:v3.8.0@sha256:abc": true,
		"traefik:v3.7.9": false, "traefik:v3.6.24": false, "traefik:latest": false, "registry.example:5000/traefik": false,
	} {
		if got := keepsNamesApart(image); got != want {
			t.Errorf("%s: got %t", image, got)
		}
	}
}

func TestWhichPathsAGatewayLeavesAlone(t *testing.T) {
	for path, want := range map[string]bool{
		"/": true, "/a/b/": true, "/a%20b/c.d": true, "/a//b": false, "/a/../b": false, "/a/%2e%2e/b": false, "/a%2Fb": false, "/a%5Cb": false,
	} {
		if got := isNormal(path); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}
