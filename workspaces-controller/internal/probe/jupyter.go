package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

// StatusPath is the path of the Jupyter probe as the server sees it.
func StatusPath(choice options.Choice) string {
	id := choice.Kind.Spec.PodTemplate.ActivityProbe.Jupyter.PortID
	if port := options.KindPort(choice.Kind, id); port != nil && port.HTTPProxy.RemovePathPrefix {
		return "/api/status"
	}
	return choice.Path(id) + "api/status"
}

// jupyterURL is the one place that decides where the Jupyter probe goes.
func (p Prober) jupyterURL(target Target) (string, error) {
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
	address := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(int(port.Port))), Path: StatusPath(target.Choice)}
	return address.String(), nil
}

func probeJupyter(ctx context.Context, statusURL string) Finding {
	host, path, _ := strings.Cut(strings.TrimPrefix(statusURL, "http://"), "/")
	server, statusPath := activity.Server("http://"+host), "/"+path
	var reply struct {
		LastActivity *string `json:"last_activity"`
		Kernels      int     `json:"kernels"`
	}
	if err := server.GetJSON(ctx, statusPath, &reply); err != nil {
		return Finding{Err: fmt.Errorf("GET %s: %w", statusURL, err)}
	}
	if reply.LastActivity == nil {
		return failure("the answer has no last_activity")
	}
	if reply.Kernels > 0 {
		// That time does not advance during a computation without output. A mesh may deny this request.
		kernels, err := server.Sessions(ctx, strings.TrimSuffix(statusPath, "status"), "kernels")
		if activity.Transient(err) {
			return Finding{Err: fmt.Errorf("the request for its kernels failed: %w", err)}
		} else if kernels.Busy {
			return Finding{ActiveNow: true}
		}
	}
	return lastActivityAt(*reply.LastActivity)
}
