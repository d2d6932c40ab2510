package trace

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
)

// checkStranger reports whether all is well: the hops refuse every stranger, or the server is not meant to refuse one.
// If the request skips the hop at the pod, unchecked says why.
func (w *walk) checkStranger(hops []hop, namespace *corev1.Namespace, skipped *hop, unchecked string) bool {
	if w.chosen.route.Object == nil {
		return true // the gateway asks a provider about everyone
	}
	// Kubeflow's servers have no password.
	isPrivate := w.chosen.route.IsServers() && (w.gateway.isIstio || isProfile(namespace))
	if skipped != nil {
		if w.unread(stepPolicies, skipped.unread) {
			return false
		}
		own := slices.DeleteFunc(slices.Clone(skipped.policies), func(policy *securityv1.AuthorizationPolicy) bool { return policy.Namespace != skipped.proxy.Namespace })
		decision := skipped.proxy.Decide(own, skipped.as(w.UserHeader, authz.Any))
		isPrivate = isPrivate || decision.Denied || len(decision.DependsOn)+len(decision.Asks) > 0
		unchecked = ", since no sidecar enforces the namespace's policies: " + unchecked
	}
	if !isPrivate {
		return true
	}
	found := w.strangersAt(hops).try(authz.Request{})
	switch {
	case found.picked == nil:
		return true
	case !found.certain || w.gateway.unread != nil:
		w.unknown(stepPolicies, "No policy is sure to refuse a user whom none of them names")
	default:
		w.broken(stepPolicies, "OpenToStrangers", 0, "Put the pod in the mesh, and see that each ALLOW rule names its users in full, and that the route leaves "+w.UserHeader+" alone.",
			"A user whom no policy names gets in, as %s with %s .../%s%s%s",
			found.picked[authz.Header(w.UserHeader)], found.picked[authz.Method], found.picked[authz.Path], unchecked, found.allowedBy)
	}
	return false
}

// strangers are the users who have logged in, and whom no policy names in full.
type strangers struct {
	hops []hop
	// choices are the attributes that a stranger can pick. The path is the part after the rule's prefix.
	choices []choice
	// pathAt returns the whole path that a hop sees.
	pathAt func(h hop, rest string) string
}

// choice has one value for each sort that the policies tell apart.
type choice struct {
	attribute string
	values    []string
}

func (w *walk) strangersAt(hops []hop) strangers {
	start := w.request
	for _, example := range w.chosen.action().Examples {
		if strings.HasPrefix(start.Path, example.Path) {
			start.Path = example.Path
		}
	}
	route := func(rest string) (match.Rule, bool) {
		request := start
		request.Path += rest
		return w.chosen.route.Match(request)
	}
	s := strangers{hops: hops, pathAt: func(h hop, rest string) string {
		if h.place == atGateway {
			return start.Path + rest
		}
		rule, _ := route(rest)
		return rule.Path
	}}
	_, users := s.samples(authz.Header(w.UserHeader))
	paths := slices.Concat([]string{w.request.Path[len(start.Path):], ""}, slices.Concat(s.samples(authz.Path)))
	paths = slices.DeleteFunc(paths, func(rest string) bool {
		rule, matches := route(rest)
		return !matches || rule.Index != w.chosen.rule.Index
	})
	s.choices = []choice{
		{authz.Header(w.UserHeader), users},
		{authz.Path, slices.Compact(paths)},
		{authz.Method, append([]string{w.request.Method}, slices.Concat(s.samples(authz.Method))...)},
	}
	return s
}

func (s strangers) samples(attribute string) (named, others []string) {
	var patterns []string
	for _, h := range s.hops {
		var start string
		if attribute == authz.Path {
			start = s.pathAt(h, "")
		}
		patterns = append(patterns, authz.Patterns(h.policies, attribute, start)...)
	}
	return authz.Samples(patterns)
}

// entry is a stranger's request that no hop is sure to refuse. It has nothing picked if there is none.
type entry struct {
	picked    authz.Request
	certain   bool
	allowedBy string
}

// try picks the remaining choices in turn, and prefers an entry that is certain.
func (s strangers) try(picked authz.Request) (found entry) {
	decided := s.decide(picked)
	// What is not picked yet is unknown, so a refusal holds for all of its values.
	if decided.picked == nil || len(picked) == len(s.choices) {
		return decided
	}
	next := s.choices[len(picked)]
	for _, value := range next.values {
		more := maps.Clone(picked)
		more[next.attribute] = value
		if tried := s.try(more); tried.certain {
			return tried
		} else if tried.picked != nil {
			found = tried
		}
	}
	return found
}

func (s strangers) decide(picked authz.Request) entry {
	found := entry{picked: picked, certain: true}
	for _, h := range s.hops {
		request := maps.Clone(h.request)
		for _, open := range s.choices {
			delete(request, open.attribute)
		}
		maps.Copy(request, picked)
		if path, isPicked := picked[authz.Path]; isPicked {
			request[authz.Path] = s.pathAt(h, path)
		}
		maps.Copy(request, h.changed)
		decision := h.proxy.Decide(h.policies, request)
		if decision.Denied {
			return entry{}
		}
		found.certain = found.certain && h.unread == nil && len(decision.DependsOn) == 0 && (len(decision.Asks) == 0 || h.place == atGateway || h.proxy.Ztunnel)
		if decision.By != nil && (h.place == atWaypoint || h.place == atSidecar) {
			found.allowedBy = fmt.Sprintf(". %s, %s allows it", h.place, namesOf(decision.By))
		}
	}
	return found
}
