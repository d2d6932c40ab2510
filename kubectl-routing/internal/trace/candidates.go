package trace

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// candidate is a route on one of its gateways, as a request meets it.
type candidate struct {
	route routes.Route
	routes.Attachment
	// host is the narrowest of its hosts that covers the request's, or is empty.
	host string
	// rule is set if it matches.
	rule    match.Rule
	matches bool
}

// serves includes a route with a bad back end, which a gateway takes and answers with an error.
func (c candidate) serves() bool {
	return c.host != "" && (c.Outcome.State == publish.Ready || c.hasBadBackend())
}

func (c candidate) hasBadBackend() bool {
	return slices.Contains([]string{reasonBackendNotFound, reasonRefNotPermitted}, c.Outcome.Reason)
}

func (c candidate) action() routes.Rule { return c.route.Rules[c.rule.Index] }

func (c candidate) sharesPort(other *candidate) bool {
	return len(c.Ports) == 0 || slices.ContainsFunc(other.Ports, func(port int) bool { return slices.Contains(c.Ports, port) })
}

func (c candidate) exportTo() []string {
	if service, isIstio := c.route.Object.(*istiov1.VirtualService); isIstio {
		return service.Spec.GetExportTo()
	}
	return nil
}

func (c candidate) hasNarrowExport() bool {
	return len(c.exportTo()) > 0 && !slices.Contains(c.exportTo(), "*")
}

func (c candidate) isExportedTo(gateway runningGateway) bool {
	return gateway.pod() == nil || mesh.IsExported(c.exportTo(), c.route.GetNamespace(), gateway.pod().Namespace)
}

func (c candidate) specificity() int {
	if c.host != "" && !strings.HasPrefix(c.host, "*") {
		return math.MaxInt
	}
	return len(c.host)
}

// candidates finds no host for a request without one, unless the route takes any.
func (t *tracer) candidates(ctx context.Context, among []routes.Route, request match.Request) (all []candidate) {
	for _, route := range among {
		rule, matches := route.Match(request)
		for _, attachment := range route.Attachments(ctx, t.cluster) {
			host, _ := match.Host(attachment.Hosts, request.Host)
			all = append(all, candidate{route, attachment, host, rule, matches})
		}
	}
	return all
}

func matching(all []candidate) []candidate {
	return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.matches })
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// precedence puts first the route that a gateway picks. The Gateway API ranks matches, while Istio
// appends VirtualServices by age, with those of a narrow exportTo first, and only moves catch-alls to the end.
func precedence(a, b candidate) int {
	byRule := trueFirst(!a.rule.CatchAll, !b.rule.CatchAll)
	if a.route.Kind == routes.VirtualService && b.route.Kind == routes.VirtualService {
		byRule = cmp.Or(byRule, trueFirst(a.hasNarrowExport(), b.hasNarrowExport()))
	}
	if a.route.Kind == routes.HTTPRoute && b.route.Kind == routes.HTTPRoute {
		byRule = cmp.Or(slices.Compare(b.rule.Rank, a.rule.Rank), byAge(a, b), cmp.Compare(a.route.String(), b.route.String()))
	}
	return cmp.Or(cmp.Compare(b.specificity(), a.specificity()), byRule, trueFirst(a.route.Kind == routes.VirtualService, b.route.Kind == routes.VirtualService),
		byAge(a, b), cmp.Compare(a.route.GetName(), b.route.GetName()), cmp.Compare(a.route.GetNamespace(), b.route.GetNamespace()))
}

func byAge(a, b candidate) int {
	return a.route.GetCreationTimestamp().Compare(b.route.GetCreationTimestamp().Time)
}

// closestRoute returns the route that describes the request most closely, whether or not it gets it.
func (t *tracer) closestRoute(ctx context.Context, request match.Request) (candidate, bool) {
	all := slices.DeleteFunc(matching(t.candidates(ctx, t.all, request)), func(c candidate) bool { return c.host == "" && c.rule.CatchAll })
	if len(all) == 0 {
		return candidate{}, false
	}
	return slices.MinFunc(all, func(a, b candidate) int {
		if request.Host == "" {
			// Only the path is known, so that comes first.
			if order := trueFirst(!a.rule.CatchAll, !b.rule.CatchAll); order != 0 {
				return order
			}
		}
		return cmp.Or(cmp.Compare(b.specificity(), a.specificity()), slices.Compare(b.rule.Rank[:2], a.rule.Rank[:2]), trueFirst(a.serves(), b.serves()), precedence(a, b))
	}), true
}

// choose picks the object's route that has the best chance.
func (w *walk) choose(ctx context.Context, own []routes.Route) (found bool) {
	all := matching(w.candidates(ctx, own, w.request))
	if w.request.Path == "" || len(all) == 0 {
		return false
	}
	if w.request.Host == "" {
		takesAny := max(0, slices.IndexFunc(all, func(c candidate) bool { return c.host != "" }))
		w.request.Host = w.exampleHosts(ctx, all[takesAny].route)[0]
		all = matching(w.candidates(ctx, own, w.request))
	}
	if len(all) > 0 {
		w.chosen = slices.MinFunc(all, func(a, b candidate) int { return cmp.Or(trueFirst(a.serves(), b.serves()), precedence(a, b)) })
	}
	return len(all) > 0
}
