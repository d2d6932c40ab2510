package process

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// start reads the options as a controller does. Each word is NAME=value or an argument.
func start(t *testing.T, words ...string) (*options, error) {
	t.Helper()
	var args []string
	for _, word := range words {
		if name, value, found := strings.Cut(word, "="); found && !strings.HasPrefix(word, "-") {
			t.Setenv(name, value)
		} else {
			args = append(args, word)
		}
	}
	return readOptions(flag.NewFlagSet("", flag.ContinueOnError), args, Program{
		Name: "notebook-controller", Routing: routing.DefaultSettings(), BindFlags: func(*flag.FlagSet) error { return nil },
	})
}

func TestTheExperimentalVariableAloneMeansHTTPRoutesOnly(t *testing.T) {
	for settings, want := range map[string]struct{ istio, gatewayAPI bool }{
		"EXPERIMENTAL_USE_GATEWAY_API=true":                         {false, true},
		"EXPERIMENTAL_USE_GATEWAY_API=True USE_ISTIO=":              {false, true},
		"EXPERIMENTAL_USE_GATEWAY_API=true USE_ISTIO=true":          {true, true},
		"EXPERIMENTAL_USE_GATEWAY_API=true --use-istio":             {true, true},
		"EXPERIMENTAL_USE_GATEWAY_API=true USE_GATEWAY_API=false":   {true, false},
		"EXPERIMENTAL_USE_GATEWAY_API=true --use-gateway-api=false": {true, false},
		"EXPERIMENTAL_USE_GATEWAY_API=false":                        {true, false},
		"USE_GATEWAY_API=true":                                      {true, true},
	} {
		t.Run(settings, func(t *testing.T) {
			o, err := start(t, strings.Fields(settings)...)
			if err != nil {
				t.Fatal(err)
			}
			if o.routing.UseIstio != want.istio || o.routing.UseGatewayAPI != want.gatewayAPI {
				t.Errorf("USE_ISTIO is %t and USE_GATEWAY_API is %t", o.routing.UseIstio, o.routing.UseGatewayAPI)
			}
		})
	}
}

func TestVariablesOfUpstreamsProposalAreRefused(t *testing.T) {
	for variable, want := range map[string]string{
		"ROUTING_PROVIDER=gateway-api":     "set USE_ISTIO and USE_GATEWAY_API instead",
		"GATEWAY_NAME=kubeflow/gateway":    "set K8S_GATEWAY_NAME and K8S_GATEWAY_NAMESPACE instead",
		"GATEWAY_HOSTS=*":                  "set ROUTE_HOSTS instead",
		"EXTERNAL_AUTH_URL=http://auth":    "no setting adds external authorization",
		"EXTERNAL_AUTH_PORT=9001":          "no setting adds external authorization",
		"EXTERNAL_AUTH_SERVICE_NAME=authz": "no setting adds external authorization",
	} {
		t.Run(variable, func(t *testing.T) {
			name, _, _ := strings.Cut(variable, "=")
			if _, err := start(t, variable); err == nil || !strings.HasPrefix(err.Error(), name+" ") || !strings.Contains(err.Error(), want) {
				t.Errorf("it gives %v", err)
			}
		})
	}
}

func TestVariablesThatServicesInjectAreNotRefused(t *testing.T) {
	variables := []string{"ROUTING_PROVIDER= ", "EXTERNAL_AUTH_URL="}
	for _, service := range []string{"EXTERNAL_AUTH", "EXTERNAL_AUTH_BACKEND", "GATEWAY", "GATEWAY_NAME", "ROUTING_PROVIDER"} {
		for _, link := range []string{
			"SERVICE_HOST=10.96.0.7", "SERVICE_PORT=80", "SERVICE_PORT_HTTP_CHECK=80", "PORT=tcp://10.96.0.7:80",
			"PORT_80_TCP=tcp://10.96.0.7:80", "PORT_80_TCP_PROTO=tcp", "PORT_80_TCP_PORT=80", "PORT_53_UDP_ADDR=10.96.0.7",
		} {
			variables = append(variables, service+"_"+link)
		}
	}
	if _, err := start(t, variables...); err != nil {
		t.Error(err)
	}
}

const site = `
apiVersion: v1
kind: ConfigMap
metadata: {name: config, namespace: kubeflow}
data: {USE_ISTIO: "false", USE_GATEWAY_API: "true", CLUSTER_DOMAIN: hidden.example, other: gateway}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config, namespace: elsewhere}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: tensorboard-controller-deployment}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: notebook-controller-deployment, namespace: kubeflow}
    spec:
      template:
        spec:
          containers:
            - name: proxy
            - name: manager
              args: [--qps=5, --burst=6]
              envFrom: [{configMapRef: {name: config}}]
              env:
                - {name: CLUSTER_DOMAIN, value: corp.example}
                - {name: K8S_GATEWAY_NAME, valueFrom: {configMapKeyRef: {name: config, key: other}}}
                - {name: ISTIO_GATEWAY, valueFrom: {configMapKeyRef: {name: config, key: absent, optional: true}}}
`

func writeSite(t *testing.T, text string) string {
	t.Helper()
	// The test's end then undoes what reading the file sets.
	for _, name := range []string{"USE_ISTIO", "USE_GATEWAY_API", "CLUSTER_DOMAIN", "K8S_GATEWAY_NAME", "other"} {
		t.Setenv(name, "")
	}
	path := filepath.Join(t.TempDir(), "site.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestADryRunTakesItsSettingsFromManifests(t *testing.T) {
	o, err := start(t, "--dry-run", "--settings-from", writeSite(t, site), "--burst=7", "USE_ISTIO=true")
	if err != nil {
		t.Fatal(err)
	}
	if s := o.routing; s.UseIstio || !s.UseGatewayAPI || s.ClusterDomain != "corp.example" || s.GatewayName != "gateway" ||
		s.IstioGateways[0] != "kubeflow/kubeflow-gateway" || o.qps != 5 || o.burst != 7 {
		t.Errorf("the options are %+v", o)
	}
}

func TestADryRunGetsWhatThePodWouldAndNamesTheRest(t *testing.T) {
	text := strings.Replace(site, "args: [--qps=5, --burst=6]", `command: [/manager, --qps=9]
              args: ["--route-hosts=a.$(CLUSTER_DOMAIN)"]
              volumeMounts: [{name: spec, mountPath: /spec}]`, 1)
	text = strings.Replace(text, "other: gateway", "other: gateway, DEFAULT_POD_SPEC_PATH: /spec/pod.yaml", 1)
	text += "                - {name: NO_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: except}}}\n"
	// As PowerShell saves it.
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	o, err := start(t, "--dry-run", "--settings-from", writeSite(t, text), "DEFAULT_POD_SPEC_PATH=/mine", "ROUTE_REDIRECT_PORT=8443")
	if err != nil {
		t.Fatal(err)
	}
	if o.qps != 9 || o.routing.Hosts[0] != "a.corp.example" || os.Getenv("DEFAULT_POD_SPEC_PATH") != "" {
		t.Errorf("the options are %+v", o)
	}
	for _, want := range []string{"ROUTE_REDIRECT_PORT comes from your shell", "DEFAULT_POD_SPEC_PATH names /spec/pod.yaml", "other is set, and no controller reads it"} {
		if !strings.Contains(strings.Join(o.notes, "\n"), want) {
			t.Errorf("no note says %q: %q", want, o.notes)
		}
	}
}

func TestManifestsThatDoNotGiveTheSettingsAreAnError(t *testing.T) {
	for want, text := range map[string]string{
		"found 0 Deployments named notebook-controller*":           "resources: [../config/overlays/sidecar]",
		"found 2 Deployments":                                      site + "---" + site,
		"read the manifests":                                       "kind: [",
		"no container named manager":                               strings.Replace(site, "name: manager", "name: main", 1),
		"ConfigMap kubeflow/config is not among":                   strings.Replace(site, "name: config", "name: old", 1),
		`unknown field "spec.template.spec.containers[1].envfrom"`: strings.Replace(site, "envFrom", "envfrom", 1),
		"ISTIO_GATEWAY needs the key absent":                       strings.Replace(site, ", optional: true", "", 1),
		`envFrom names the Secret "config"`:                        strings.Replace(site, "configMapRef", "secretRef", 1),
		"PROXY_TOKEN does not come from a ConfigMap":               strings.Replace(site, "CLUSTER_DOMAIN, value: corp.example", "PROXY_TOKEN, valueFrom: {secretKeyRef: {}}", 1),
	} {
		t.Run(want, func(t *testing.T) {
			if _, err := start(t, "--dry-run", "-settings-from="+writeSite(t, text)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("it gives %v", err)
			}
		})
	}
	if _, err := start(t, "--settings-from", writeSite(t, site)); err == nil || !strings.Contains(err.Error(), "needs --dry-run") {
		t.Errorf("a real run gives %v", err)
	}
}
