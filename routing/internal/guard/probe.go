package guard

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// Probe is ambient.Probe.
type Probe struct {
	Service   string
	Port      int32
	Principal string
	Path      string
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
