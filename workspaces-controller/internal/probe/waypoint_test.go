package probe

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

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
		if admitted := (Prober{}).Request(target.Choice); admitted.Port != 8888 || !slices.Equal(admitted.Paths, []string{api + "kernels", api + "status"}) {
			t.Errorf("the waypoint admits %+v", admitted)
		}
		if admitted := (Prober{KernelsAndTerminalsOnly: true}).Request(target.Choice); !slices.Equal(admitted.Paths, []string{api + "kernels", api + "terminals"}) {
			t.Errorf("for kernels and terminals the waypoint admits %+v", admitted)
		}
		choice.Kind.Spec.PodTemplate.ActivityProbe.Jupyter = nil
		if admitted := (Prober{}).Request(target.Choice); admitted.Paths != nil {
			t.Errorf("without a Jupyter probe the waypoint admits %+v", admitted)
		}
	}
}
