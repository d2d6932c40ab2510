package plugin_test

import "github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"

type row struct {
	Kind, Backend                     string
	Ready, Pending, Refused, Unrouted int
}

type progress struct {
	Namespace                                                           string
	Enrolled                                                            bool
	Services, BehindWaypoint, SidecarPods, AmbientPods, PodsOutsideMesh int
}

type overview struct {
	Findings []harness.Link
	Routes   []row
	NotReady []struct{ Name, Reason string }
	Ambient  []progress
}

func (t team) overview() (found overview, code int) {
	t.Helper()
	code = harness.PluginJSON(t, &found, "overview", "--namespace", t.name, asOperator(t.T))
	return found, code
}
