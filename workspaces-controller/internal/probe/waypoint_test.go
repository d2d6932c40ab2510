package probe

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
)

func TestBehindAWaypointTheProbeCallsTheServiceAtThePathsThatAreAdmitted(t *testing.T) {
	for removePrefix, api := range map[bool]string{false: "/workspace/connect/team/lab/web/api/", true: "/api/"} {
		choice := fixture.Choice(t, fmt.Sprintf(`podTemplate: {activityProbe: {jupyter: {portId: web}}, ports: [{id: web, httpProxy: {removePathPrefix: %v}}],
			options: {imageConfig: {values: [{id: image, spec: {ports: [{id: web, port: 8888}]}}]}}}`, removePrefix))
		target := Target{Choice: choice, Running: &corev1.Pod{}, Service: "ws-lab", BehindWaypoint: true}
		if url, err := (Prober{ClusterDomain: "cluster.local"}).jupyterServer(target); url != "http://ws-lab.team.svc.cluster.local:8888" {
			t.Errorf("the probe goes to %q, %v", url, err)
		}
		want := []ambient.Probe{{Port: 8888, Principal: "me", Path: api + "kernels"}, {Port: 8888, Principal: "me", Path: api + "status"}}
		if admitted := (Prober{}).ThroughWaypoint(target.Choice, "me"); !slices.Equal(admitted, want) {
			t.Errorf("the waypoint admits %+v", admitted)
		}
		choice.Kind.Spec.PodTemplate.ActivityProbe.Jupyter = nil
		if admitted := (Prober{}).ThroughWaypoint(target.Choice, "me"); admitted != nil {
			t.Errorf("without a Jupyter probe the waypoint admits %+v", admitted)
		}
	}
}

func TestTheProbesAccount(t *testing.T) {
	if account, err := ParseAccount("Kubeflow / Prober"); err != nil || account.Principal("example.org") != "example.org/ns/kubeflow/sa/prober" {
		t.Errorf("got %v, %v", account, err)
	}
	for _, bad := range []string{"prober", "kubeflow/*", "/prober", "a/b/c"} {
		if _, err := ParseAccount(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}
