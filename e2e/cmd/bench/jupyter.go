package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"time"
)

// A Notebook's name starts with its role in the working day.
const (
	busy     = "busy-"
	idle     = "idle-"
	hanging  = "hanging-"
	stopped  = "stopped-"
	crashing = "crashing-"
	toggled  = "toggled-"
	created  = "created-"
	stalled  = "stalled-"
)

// startJupyter answers the culler for every server, at the URLs of kubectl proxy. It returns the
// settings that send the culler there, and a count of its probes.
func (s *server) startJupyter() (settings []string, probes *atomic.Int64) {
	probes = &atomic.Int64{}
	began := time.Now().UTC().Format(time.RFC3339)
	jupyter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		state, last := "idle", began
		if path.Base(r.URL.Path) == "kernels" {
			probes.Add(1)
		}
		if strings.Contains(r.URL.Path, "/"+hanging) {
			<-r.Context().Done()
			return
		}
		if strings.Contains(r.URL.Path, "/"+busy) {
			state, last = "busy", time.Now().UTC().Format(time.RFC3339)
		}
		answers := map[string]string{
			"kernels":   fmt.Sprintf(`[{"id": "1", "name": "python3", "execution_state": %q, "last_activity": %q, "connections": 1}]`, state, last),
			"terminals": `[]`,
			"status":    fmt.Sprintf(`{"connections": 1, "kernels": 1, "last_activity": %q, "started": %q}`, last, began),
		}
		_, _ = fmt.Fprint(w, answers[path.Base(r.URL.Path)])
	}))
	s.OnStop(func() error { jupyter.Close(); return nil })
	return []string{"ENABLE_CULLING=true", "DEV=true", "DEV_PROXY_ADDRESS=" + jupyter.Listener.Addr().String()}, probes
}
