package culling

import (
	"bytes"
	"context"
	"encoding/json"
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
	// BasePath is what the server sees in place of the Notebook's URL.
	BasePath string
}

// apiURL names the Service, because the mesh admits the controller by it.
func (s Server) apiURL(options Options, clusterDomain string) string {
	api := strings.TrimSuffix(s.BasePath, "/") + "/api/"
	if options.dev {
		return fmt.Sprintf("http://%s/api/v1/namespaces/%s/services/%s:%s/proxy%s",
			options.devProxy, s.Service.Namespace, s.Service.Name, s.Service.Spec.Ports[0].Name, api)
	}
	return fmt.Sprintf("http://%s.%s.svc.%s%s", s.Service.Name, s.Service.Namespace, clusterDomain, api)
}

// observation is what a server said of itself.
type observation struct {
	busy bool
	// times are the last activity of each kernel and terminal.
	times []time.Time
	// unknown says why the rest may be incomplete, or is empty.
	unknown string
}

type session struct {
	State        string    `json:"execution_state"`
	LastActivity time.Time `json:"last_activity"`
}

const maxSessions = 1000

// sessionList is nil unless the answer is a list. It stops one past the limit, since a megabyte of
// empty entries would decode to many times its size.
type sessionList []session

func (l *sessionList) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); first != json.Delim('[') {
		return err
	}
	for *l = (sessionList{}); decoder.More() && len(*l) <= maxSessions; {
		var next session
		if err := decoder.Decode(&next); err != nil {
			return err
		}
		*l = append(*l, next)
	}
	return nil
}

func probe(ctx context.Context, apiURL string) observation {
	kernels, err := sessions(ctx, apiURL+"kernels")
	if err != nil {
		return observation{unknown: "the request for its kernels failed: " + err.Error()}
	}
	var seen observation
	for _, kernel := range kernels {
		if kernel.State != "idle" {
			return observation{busy: true}
		}
		seen.times = append(seen.times, kernel.LastActivity)
	}
	// Kubeflow's stock mesh policy refuses this request, and a server may have terminals turned off.
	terminals, err := sessions(ctx, apiURL+"terminals")
	if err != nil && !isRefusal(err) {
		seen.unknown = "the request for its terminals failed: " + err.Error()
	}
	for _, terminal := range terminals {
		if terminal.LastActivity.IsZero() {
			seen.unknown = "a terminal has no last_activity"
		}
		seen.times = append(seen.times, terminal.LastActivity)
	}
	return seen
}

func sessions(ctx context.Context, url string) ([]session, error) {
	var list sessionList
	if err := activity.GetJSON(ctx, url, &list); err != nil {
		return nil, err
	}
	if list == nil {
		return nil, errors.New("did not answer with a list")
	}
	if len(list) > maxSessions {
		return nil, fmt.Errorf("answered with more than %d entries", maxSessions)
	}
	for _, item := range list {
		if item.LastActivity.IsZero() && (item.State == "" || item.State == "idle") {
			return nil, errors.New("answered without last_activity")
		}
	}
	return list, nil
}

func isRefusal(err error) bool {
	status, _ := errors.AsType[activity.StatusError](err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound
}
