package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/grant"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

// jupyter returns the kind's Jupyter probe, without its server.
func (p Prober) jupyter(choice options.Choice) activity.Jupyter {
	id := choice.Kind.Spec.PodTemplate.ActivityProbe.Jupyter.PortID
	probe := activity.Jupyter{API: choice.Path(id) + "api/", Scope: activity.StatusAndKernels}
	if port := options.KindPort(choice.Kind, id); port != nil && port.HTTPProxy.RemovePathPrefix {
		probe.API = "/api/"
	}
	if p.KernelsAndTerminalsOnly {
		probe.Scope = activity.KernelsAndTerminals
	}
	return probe
}

// Request returns what the mesh must admit for the kind's probe. A script needs nothing: it runs through the API server.
func (p Prober) Request(choice options.Choice) grant.Request {
	spec := choice.Kind.Spec.PodTemplate.ActivityProbe
	if spec == nil || spec.Jupyter == nil {
		return grant.Request{}
	}
	port := choice.ImagePort(spec.Jupyter.PortID)
	if port == nil {
		return grant.Request{}
	}
	return grant.Request{Port: port.Port, Paths: p.jupyter(choice).Paths()}
}

// jupyterServer is the one place that decides where the Jupyter probe goes.
func (p Prober) jupyterServer(target Target) (activity.Server, error) {
	id := target.Kind.Spec.PodTemplate.ActivityProbe.Jupyter.PortID
	port, host := target.ImagePort(id), target.Running.Status.PodIP
	switch {
	case port == nil:
		return "", fmt.Errorf("imageConfig %q has no port %q", target.Workspace.Spec.PodTemplate.Options.ImageConfig, id)
	case p.ViaService && target.Service == "":
		return "", errors.New("the Workspace has no Service")
	case p.ViaService || target.BehindWaypoint:
		host = target.Service + "." + target.Workspace.Namespace + ".svc." + p.ClusterDomain
	case host == "":
		return "", errors.New("the pod has no IP address")
	}
	return activity.Server("http://" + net.JoinHostPort(host, strconv.Itoa(int(port.Port)))), nil
}

// withAddress says in a failure where the probe went, since that depends on the kind and the mesh.
func withAddress(jupyter activity.Jupyter) activity.Probe {
	return func(ctx context.Context) activity.Answer {
		answer := jupyter.Probe(ctx)
		if answer.Err != nil {
			answer.Err = fmt.Errorf("at %s%s %w", jupyter.Server, jupyter.API, answer.Err)
		}
		return answer
	}
}
