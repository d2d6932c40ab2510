package culling

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
)

// Server is where a Notebook's server can be asked.
type Server struct {
	// Pod and Service are nil if there is none.
	Pod     *corev1.Pod
	Service *corev1.Service
	// Failing says that the server does not work, even if its pod is ready, as it is for a moment in a crash loop.
	Failing bool
	// BasePath is what the server sees in place of the Notebook's URL.
	BasePath string
	// NeverReadySince is since when the pod has failed to start. It is zero if the pod may hold work, or is queued.
	NeverReadySince time.Time
}

// url names the Service, because the mesh admits the controller by it.
func (s Server) url(options Options, clusterDomain string) activity.Server {
	if options.dev {
		return activity.Server(fmt.Sprintf("http://%s/api/v1/namespaces/%s/services/%s:%s/proxy",
			options.devProxy, s.Service.Namespace, s.Service.Name, s.Service.Spec.Ports[0].Name))
	}
	return activity.Server(fmt.Sprintf("http://%s.%s.svc.%s", s.Service.Name, s.Service.Namespace, clusterDomain))
}

// finding is what a server said of itself.
type finding struct {
	activity.Observation
	// unknown says why the rest may be incomplete, or is empty.
	unknown string
}

func probe(ctx context.Context, server activity.Server, basePath string, codeServer bool) finding {
	// code-server has no base URL, so no other Notebook needs to be asked.
	if codeServer && basePath == "/" {
		if found, isCodeServer := probeCodeServer(ctx, server); isCodeServer {
			return found
		}
	}
	return probeJupyter(ctx, server, strings.TrimSuffix(basePath, "/")+"/api/")
}

// probeCodeServer asks for the one URL that does not move the heartbeat. In doubt the server counts
// as code-server, so that it is asked for nothing else.
func probeCodeServer(ctx context.Context, server activity.Server) (_ finding, isCodeServer bool) {
	var health struct {
		Status        string `json:"status"`
		LastHeartbeat *int64 `json:"lastHeartbeat"`
	}
	switch err := server.GetJSON(ctx, "/healthz", &health); {
	case activity.Transient(err):
		return finding{unknown: "the request for its heartbeat failed: " + err.Error()}, true
	case err != nil || health.LastHeartbeat == nil:
		return finding{}, false
	}
	// The heart beats only once a minute, and is alive until then.
	return finding{Observation: activity.Observation{Busy: health.Status == "alive", Times: []time.Time{time.UnixMilli(*health.LastHeartbeat)}}}, true
}

func probeJupyter(ctx context.Context, server activity.Server, api string) finding {
	kernels, err := server.Sessions(ctx, api, "kernels")
	if err != nil {
		return finding{unknown: "the request for its kernels failed: " + err.Error()}
	}
	found := finding{Observation: kernels}
	if found.Busy {
		return found
	}
	// Kubeflow's stock mesh policy refuses the other two requests, and a server may have terminals turned off.
	terminals, err := server.Sessions(ctx, api, "terminals")
	if err != nil && !isRefusal(err) {
		found.unknown = "the request for its terminals failed: " + err.Error()
	}
	found.Busy, found.Times = terminals.Busy, append(found.Times, terminals.Times...)

	// Only this shows that files are edited. An image that imitates the kernels API has none.
	var status struct {
		LastActivity time.Time `json:"last_activity"`
	}
	if err := server.GetJSON(ctx, api+"status", &status); activity.Transient(err) {
		found.unknown = "the request for its status failed: " + err.Error()
	} else if err == nil && !status.LastActivity.IsZero() {
		found.Times = append(found.Times, status.LastActivity)
	}
	return found
}

func isRefusal(err error) bool {
	status, answered := errors.AsType[activity.StatusError](err)
	return answered && (status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound)
}
