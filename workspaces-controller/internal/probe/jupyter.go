package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"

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

func askJupyter(ctx context.Context, url string) Finding {
	var reply struct {
		LastActivity *string `json:"last_activity"`
	}
	if err := activity.GetJSON(ctx, url, &reply); err != nil {
		return Finding{Err: fmt.Errorf("GET %s: %w", url, err)}
	}
	if reply.LastActivity == nil {
		return failure("the answer has no last_activity")
	}
	return lastActivityAt(*reply.LastActivity)
}
