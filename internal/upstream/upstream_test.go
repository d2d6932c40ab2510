package upstream_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/internal/upstream"
)

func TestWhichVariablesAreRefused(t *testing.T) {
	for _, test := range []struct {
		name, value string
		refused     bool
	}{
		{"ROUTING_PROVIDER", "istio", true},
		{"ROUTING_PROVIDER", " ", false},
		{"K8S_GATEWAY_NAME", "ingress", false},
		{"ISTIO_USE_NOTEBOOK_SUBDOMAINS", "true", true},
		{"ISTIO_USE_NOTEBOOK_SUBDOMAINS", "yes", true},
		{"ISTIO_USE_NOTEBOOK_SUBDOMAINS", " False", false},
		{"EXTERNAL_AUTH_URL", "http://login", true},
		{"EXTERNAL_AUTH_PORT", "8080", true},
		// The kubelet sets these for a Service named external-auth.
		{"EXTERNAL_AUTH_PORT", "tcp://10.0.0.1:8080", false},
		{"EXTERNAL_AUTH_SERVICE_HOST", "10.0.0.1", false},
		{"EXTERNAL_AUTH_PORT_8080_TCP_ADDR", "10.0.0.1", false},
	} {
		if err := upstream.Refuse(test.name, test.value); (err != nil) != test.refused {
			t.Errorf("%s=%s gives %v", test.name, test.value, err)
		}
	}
}

func TestTheExperimentalSwitchTurnsIstioOffOnlyIfThatIsUnset(t *testing.T) {
	for _, test := range []struct {
		experimental, istio string
		want                bool
	}{{" True ", "", true}, {"true", "true", false}, {"false", "", false}, {"", "", false}} {
		env := map[string]string{"EXPERIMENTAL_USE_GATEWAY_API": test.experimental, "USE_ISTIO": test.istio}
		if got := upstream.HTTPRoutesOnly(func(name string) string { return env[name] }); got != test.want {
			t.Errorf("%v gives %t", env, got)
		}
	}
}
