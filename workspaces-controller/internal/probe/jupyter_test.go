package probe

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
)

func TestWhereTheJupyterProbeGoes(t *testing.T) {
	const path = ":8888"
	for _, c := range []struct {
		port, ip, service string
		viaService        bool
		want              string
	}{
		{"web", "10.0.0.1", "ws-lab", false, "http://10.0.0.1" + path},
		{"web", "fd00::1", "", false, "http://[fd00::1]" + path},
		{"web", "", "ws-lab", true, "http://ws-lab.team.svc.example.test" + path},
		{"web", "", "ws-lab", false, "the pod has no IP address"},
		{"web", "10.0.0.1", "", true, "the Workspace has no Service"},
		{"api", "10.0.0.1", "ws-lab", false, `imageConfig "image" has no port "api"`},
	} {
		choice := fixture.Choice(t, "podTemplate: {activityProbe: {jupyter: {portId: "+c.port+"}}, "+
			"options: {imageConfig: {values: [{id: image, spec: {ports: [{id: web, port: 8888}]}}]}}}")
		target := Target{Choice: choice, Service: c.service, Running: &corev1.Pod{Status: corev1.PodStatus{PodIP: c.ip}}}
		server, err := Prober{ViaService: c.viaService, ClusterDomain: "example.test"}.jupyterServer(target)
		got := string(server)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
