package activity

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// The endpoints of Jupyter's API.
const (
	kernels   = "kernels"
	terminals = "terminals"
	status    = "status"
)

// Scope says which of Jupyter's endpoints show activity.
type Scope int

const (
	// Everything needs api/kernels, and adds api/terminals and api/status if the server has them.
	Everything Scope = iota
	// KernelsAndTerminals leaves out api/status, and so every other request to the server.
	KernelsAndTerminals
	// StatusAndKernels goes by api/status, which does not show a silent computation, and so also needs
	// api/kernels if it reports a kernel. Without api/status, it goes by the kernels.
	StatusAndKernels
)

// BindKernelsAndTerminalsOnly defines the setting that chooses the scope [KernelsAndTerminals].
func BindKernelsAndTerminalsOnly(flags *flag.FlagSet, only *bool) error {
	return envflag.Var(flags, only, envflag.Bool, "cull-kernels-and-terminals-only",
		"Count only Jupyter's kernels and terminals as activity, and no other request.", "CULL_KERNELS_AND_TERMINALS_ONLY")
}

// Jupyter is the probe of a Jupyter server, or of one that imitates its api/kernels.
type Jupyter struct {
	Server Server
	// API is the path of its API, with the final slash.
	API   string
	Scope Scope
	// CodeServer first tries code-server's heartbeat.
	CodeServer bool
}

// Paths returns the paths that the probe asks for.
func (j Jupyter) Paths() []string {
	paths := []string{j.API + kernels}
	if j.Scope != StatusAndKernels {
		paths = append(paths, j.API+terminals)
	}
	if j.Scope != KernelsAndTerminals {
		paths = append(paths, j.API+status)
	}
	if j.CodeServer {
		paths = append(paths, heartbeatPath)
	}
	return paths
}

// Probe sends its requests over one connection, and ends at the first that finds the server busy.
func (j Jupyter) Probe(ctx context.Context) Answer {
	c := j.Server.connect()
	defer c.close()
	if j.CodeServer {
		if found, isCodeServer := c.heartbeat(ctx); isCodeServer {
			return found
		}
	}
	found := c.sessions(ctx, j.API, kernels)
	switch {
	case found.Busy || isUnanswered(found.Err):
		return found
	case j.Scope == StatusAndKernels:
		return c.preferStatus(ctx, j.API, found)
	case found.Err != nil:
		return found
	}
	found = found.and(c.sessions(ctx, j.API, terminals))
	if j.Scope == Everything && !isUnanswered(found.Err) {
		overall, _ := c.status(ctx, j.API)
		found = found.and(overall)
	}
	return found
}

// and adds the answer of an endpoint that a server need not have.
func (a Answer) and(more Answer) Answer {
	if !isAbsent(more.Err) {
		a.Err = cmp.Or(a.Err, more.Err)
	}
	a.Times, a.Started = append(a.Times, more.Times...), more.Started
	return a
}

func (c *connection) preferStatus(ctx context.Context, api string, byKernels Answer) Answer {
	overall, kernelCount := c.status(ctx, api)
	switch {
	case isAbsent(overall.Err) && byKernels.Err == nil:
		return byKernels
	case overall.Err != nil || byKernels.Err == nil:
		return overall
	case kernelCount == nil && isAbsent(byKernels.Err), kernelCount != nil && *kernelCount == 0:
		return overall
	}
	return byKernels
}

// status is the only endpoint that shows that files are edited. Jupyter never counts a request for it as activity.
func (c *connection) status(ctx context.Context, api string) (_ Answer, kernelCount *int) {
	var reply struct {
		LastActivity *string `json:"last_activity"`
		Started      string  `json:"started"`
		Kernels      *int    `json:"kernels"`
	}
	if err := c.get(ctx, api+status, '{', &reply); err != nil {
		return failed(status, err), nil
	}
	if reply.LastActivity == nil {
		return failed(status, absentError{errNoTime}), nil
	}
	last, err := ParseTime(*reply.LastActivity)
	if err != nil {
		return failed(status, err), nil
	}
	started, _ := ParseTime(reply.Started) // it is optional
	return Answer{Observation: Observation{Times: []time.Time{last}, Started: started}}, reply.Kernels
}

var errNoTime = errors.New("answered without last_activity")

// ParseTime reads a server's last_activity.
func ParseTime(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(text)))
	if err != nil {
		return time.Time{}, errors.New("last_activity is not an RFC 3339 time")
	}
	return at, nil
}

func failed(endpoint string, err error) Answer {
	return Answer{Err: fmt.Errorf("the request for its %s failed: %w", endpoint, err)}
}
