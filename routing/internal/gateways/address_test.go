package gateways

import (
	"fmt"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/yaml"
)

func TestWhereAnIstioGatewayServesAVirtualService(t *testing.T) {
	const (
		plain  = "port: {number: 80, protocol: HTTP}"
		secure = "port: {number: 443, protocol: HTTPS}"
	)
	for name, test := range map[string]struct{ servers, host, want string }{
		"any host":                {`{` + plain + `, hosts: ["*"]}`, "*", "[http://*:80]"},
		"the server's name":       {`{` + plain + `, hosts: [Site.example]}`, "*", "[http://site.example:80]"},
		"the route's name":        {`{` + plain + `, hosts: ["*.example"]}`, "a.example", "[http://a.example:80]"},
		"another name":            {`{` + plain + `, hosts: [b.example]}`, "a.example", "[]"},
		"the route's namespace":   {`{` + plain + `, hosts: ["team/*"]}`, "*", "[http://*:80]"},
		"the gateway's namespace": {`{` + plain + `, hosts: ["./*", "kubeflow/*"]}`, "*", "[]"},
		"TLS that passes through": {`{` + secure + `, hosts: ["*"], tls: {mode: PASSTHROUGH}}`, "*", "[]"},
		"TCP":                     {`{port: {number: 22, protocol: TCP}, hosts: ["*"]}`, "*", "[]"},
		"a redirect to HTTPS":     {`{` + plain + `, hosts: ["*"], tls: {httpsRedirect: true}}, {` + secure + `, hosts: ["*"], tls: {mode: SIMPLE}}`, "*", "[https://*:443]"},
		"TLS that ends before it": {`{` + plain + `, hosts: ["*"], tls: {httpsRedirect: true}}`, "*", "[http://*:80]"},
	} {
		gateway := &istiov1.Gateway{}
		if err := yaml.Unmarshal([]byte("{metadata: {namespace: kubeflow}, spec: {servers: ["+test.servers+"]}}"), gateway); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(OfIstio(gateway, "team", []string{test.host})); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestEachWayToNameAnIstioGateway(t *testing.T) {
	for entry, want := range map[string]string{
		"kubeflow/front": "kubeflow/front", "front": "team/front", "./front": "team/front", "front.kubeflow.svc.cluster.local": "kubeflow/front",
	} {
		if got := IstioKey(entry, "team").String(); got != want {
			t.Errorf("%s: got %s, want %s", entry, got, want)
		}
	}
}
