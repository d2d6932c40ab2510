package route_test

import (
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/route"
)

const twoPorts = `
podTemplate:
  ports:
    - id: web
    - id: unserved
    - id: api
      httpProxy:
        removePathPrefix: true
        requestHeaders: {set: {X-Root: '{{ httpPathPrefix "api" }}'}, add: {X-Via: '{{ httpPathPrefix "web" }}'}, remove: [X-Private]}
  options:
    imageConfig: {values: [{id: image, spec: {ports: [{id: api, port: 9000}, {id: unlisted, port: 1}, {id: web, port: 8888}]}}]}
`

func TestEachListedPortOfTheImageGetsARuleInTheImagesOrder(t *testing.T) {
	const base = "/workspace/connect/team/lab/"
	want := []routing.Rule{
		{Prefix: base + "api/", Port: 9000, Rewrite: "/", Headers: routing.Headers{
			Set: map[string]string{"X-Root": base + "api/"}, Add: map[string]string{"X-Via": base + "web/"}, Remove: []string{"X-Private"},
		}},
		{Prefix: base + "web/", Port: 8888},
	}
	choice := fixture.Choice(t, twoPorts)
	if got, err := route.Rules(choice); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if !reflect.DeepEqual(choice, fixture.Choice(t, twoPorts)) {
		t.Error("rendering changed the kind, which other Workspaces share")
	}
}

func TestABrokenHeaderNamesItsPlace(t *testing.T) {
	_, err := route.Rules(fixture.Choice(t, strings.Replace(twoPorts, `"web" }}`, "", 1)))
	if err == nil || !strings.Contains(err.Error(), "spec.podTemplate.ports[api].httpProxy.requestHeaders.add[X-Via]: does not parse") {
		t.Errorf("got %v", err)
	}
}

func TestTheServiceHasThePortsOfTheMainContainer(t *testing.T) {
	ports := route.ServicePorts(fixture.Parse[corev1.PodTemplateSpec](t, `spec: {containers: [
		{name: injected, ports: [{containerPort: 15090}]}, {name: main, ports: [{containerPort: 9000}, {containerPort: 8888}]}]}`))
	want := *fixture.Parse[[]corev1.ServicePort](t, `[
		{name: http-9000, protocol: TCP, port: 9000, targetPort: 9000}, {name: http-8888, protocol: TCP, port: 8888, targetPort: 8888}]`)
	if !reflect.DeepEqual(ports, want) {
		t.Errorf("got %+v", ports)
	}
	if !route.Serves(ports, []routing.Rule{{Port: 8888}}) || route.Serves(ports, []routing.Rule{{Port: 8888}, {Port: 15090}}) {
		t.Error("Serves does not go by every rule's port")
	}
}

func TestOnlyABackEndThatIsOnCanObject(t *testing.T) {
	for _, c := range []struct {
		name, value              string
		istio, gateway, accepted bool
	}{
		{"X-Share", "50%", true, false, true},
		{"X-Share", "50%", true, true, false},
		{"kubeflow-userid", "root", true, false, false},
		{"kubeflow-userid", "root", false, true, false},
		{"kubeflow-userid", "root", false, false, true},
	} {
		settings := routing.DefaultSettings()
		settings.UseIstio, settings.UseGatewayAPI = c.istio, c.gateway
		err := route.CheckHeaders(routing.Headers{Set: map[string]string{c.name: c.value}}, settings)
		if (err == nil) != c.accepted || err != nil && !strings.HasPrefix(err.Error(), "set[") {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}
