// Package probe asks a Workspace's pod once whether it is in use.
package probe

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

// Target is a running Workspace whose kind has an activity probe.
type Target struct {
	options.Choice
	Running *corev1.Pod
	// Service is the name of its Service, or empty if it has none.
	Service string
	// BehindWaypoint says that the pod admits only calls to that Service.
	BehindWaypoint bool
}

// Prober runs probes.
type Prober struct {
	Executor Executor
	// ViaService sends the Jupyter probe to the Service's name in ClusterDomain, not to the pod's IP.
	ViaService    bool
	ClusterDomain string
	// KernelsAndTerminalsOnly keeps other requests to Jupyter from counting as activity.
	KernelsAndTerminalsOnly bool
}

// Prepare returns the target's probe, which holds on to none of the target's objects.
func (p Prober) Prepare(target Target) activity.Probe {
	if script := target.Kind.Spec.PodTemplate.ActivityProbe.PodExec; script != nil {
		return p.prepareScript(target.Running, *script)
	}
	server, err := p.jupyterServer(target)
	if err != nil {
		return func(context.Context) activity.Answer { return activity.Answer{Err: err} }
	}
	jupyter := p.jupyter(target.Choice)
	jupyter.Server = server
	return withAddress(jupyter)
}
