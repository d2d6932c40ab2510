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

// Server is what the culler needs to probe a Notebook's server.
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

// url uses the Service's name, because the mesh's policies allow the controller's requests only through the
// Service.
func (s Server) url(options Options, clusterDomain string) activity.Server {
	if options.dev {
		return activity.Server(fmt.Sprintf("http://%s/api/v1/namespaces/%s/services/%s:%s/proxy",
			options.devProxy, s.Service.Namespace, s.Service.Name, s.Service.Spec.Ports[0].Name))
	}
	return activity.Server(fmt.Sprintf("http://%s.%s.svc.%s", s.Service.Name, s.Service.Namespace, clusterDomain))
}

// finding is the result of one probe.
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

// probeCodeServer requests the only URL that code-server does not count as activity. After a transient error
// it assumes code-server, so that the culler requests no other URL.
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
	// code-server updates its heartbeat only once a minute, and reports "alive" in between.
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
