package ambient

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// Probe lets one workload GET one path through the waypoint, as a controller must to ask a server
// whether it is idle. It is the only access that is not copied from the namespace's own grants.
type Probe struct {
	// Service is the name of one of the route's Services, and Port the number of one of its ports.
	Service string
	Port    int32
	// Principal is the caller's exact identity, as in "cluster.local/ns/kubeflow/sa/culler".
	Principal string
	// Path is the exact path, without a query.
	Path string
}

var exactPrincipal = regexp.MustCompile(`^[^/*\s]+/ns/[^/*\s]+/sa/[^/*\s]+$`)

// check refuses what Istio would read as a pattern.
func (p Probe) check() *problem {
	switch {
	case !exactPrincipal.MatchString(p.Principal):
		return problemf(reason.InvalidProbe, "The probe's principal is %q: it takes <trust domain>/ns/<namespace>/sa/<name>, without wildcards", p.Principal)
	case !strings.HasPrefix(p.Path, "/") || strings.ContainsAny(p.Path, "*{}?"):
		return problemf(reason.InvalidProbe, `The probe's path is %q: it must start with "/" and hold none of *{}?`, p.Path)
	case p.Port < 1 || p.Port > 65535:
		return problemf(reason.InvalidProbe, "The probe's port is %d: it takes a port from 1 to 65535", p.Port)
	}
	return nil
}

func (p Probe) rule() any {
	return ruleFor(p.Principal, map[string]any{
		"methods": untyped.List("GET"), "paths": untyped.List(p.Path), "ports": untyped.List(strconv.Itoa(int(p.Port))),
	})
}
