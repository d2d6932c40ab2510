// Package probe asks a Workspace's pod once whether it is in use.
package probe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

// Finding is what a probe learned. With nothing set, the Workspace is idle and does not say since when.
type Finding struct {
	// Err is why the probe failed. It wraps activity.ErrTimeout if it ran out of time.
	Err error
	// ActiveNow says that the Workspace is in use.
	ActiveNow bool
	// LastActivity is the time that the pod reported, which may be in the future.
	LastActivity *time.Time
}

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
}

// Prepare returns the target's probe, which holds on to none of the target's objects.
func (p Prober) Prepare(target Target) func(context.Context) Finding {
	if script := target.Kind.Spec.PodTemplate.ActivityProbe.PodExec; script != nil {
		return p.prepareScript(target.Running, *script)
	}
	url, err := p.jupyterURL(target)
	if err != nil {
		return func(context.Context) Finding { return Finding{Err: err} }
	}
	return func(ctx context.Context) Finding { return probeJupyter(ctx, url) }
}

func lastActivityAt(text string) Finding {
	at, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(text)))
	if err != nil {
		return Finding{Err: fmt.Errorf("last_activity is %.40q, not an RFC 3339 time", text)}
	}
	return Finding{LastActivity: &at}
}

func failure(message string) Finding { return Finding{Err: errors.New(message)} }
