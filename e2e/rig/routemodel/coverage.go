package routemodel

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// What only one back end has, and so is missing from the coverage of the other.
var (
	OnlyVirtualService = []string{"the mesh", "an expression under a prefix", "a rewritten expression"}
	OnlyHTTPRoute      = []string{"another kind", "a catch-all with headers", "an exact path in a shared rule", "a prefix in a shared rule"}
)

// Coverage counts requests by the features that decide their answers, since a feature that is
// generated and never wins a request would show nothing.
type Coverage map[string]int

// Add counts one request.
func (c Coverage) Add(s Scenario, in Request) {
	rule, found := s.winner(in)
	answer := s.AsDocumented(in)
	forwarded, served := len(answer.Backends) > 0, slices.Contains(s.Gateways(), in.Gateway)
	rivals := slices.DeleteFunc(slices.Clone(s.Route.Rules), func(other routing.Rule) bool { return !takesPath(other, in.Path) })
	hasRival := func(is func(other routing.Rule) bool) bool { return found && slices.ContainsFunc(rivals, is) }
	hasBackend := func(is func(routing.Backend) bool) bool { return forwarded && slices.ContainsFunc(rule.Backends, is) }
	sharesRule := s.sharesRule(in)
	for feature, decides := range map[string]bool{
		"not found":                         !found && served,
		"not at this gateway":               !served,
		"redirected":                        answer.Redirect != "",
		"a redirect with headers":           answer.Redirect != "" && headerCount(rule) > 0,
		"a redirect to a host":              rule.RedirectHost != "" && !isBare(rule, in),
		"a redirect to a path":              rule.RedirectPath != "" && !isBare(rule, in),
		"the bare path of a redirect":       isRedirect(rule) && isBare(rule, in),
		"a header's expression":             len(rule.MatchHeaderRegexes) > 0,
		"forwarded":                         forwarded,
		"a forwarded bare path":             forwarded && isBare(rule, in),
		"a rewritten bare path":             forwarded && isBare(rule, in) && rule.Rewrite != "",
		"an exact path":                     rule.Exact,
		"a rewritten exact path":            rule.Exact && rule.Rewrite != "",
		"an expression":                     rule.Regex != "",
		"an expression under a prefix":      rule.Regex != "" && rule.Prefix != "/",
		"a rewritten expression":            rule.Regex != "" && rule.Rewrite != "" && rule.Rewrite != rule.Prefix,
		"an expression with a rival":        rule.Regex != "" && hasRival(func(other routing.Rule) bool { return other.Regex != rule.Regex && takesHeaders(other, in.Header) }),
		"a header match":                    headerCount(rule) > 0,
		"a header longer than its prefix":   found && hasLongerHeader(rule, in),
		"a rival without its header prefix": hasRival(func(other routing.Rule) bool { return len(other.MatchHeaderPrefixes) > 0 && beats(other, rule) }),
		"a changed response":                forwarded && !reflect.DeepEqual(answer.ResponseHeader, ServerHeader()),
		"an exact path in a shared rule":    forwarded && rule.Exact && sharesRule,
		"a prefix in a shared rule":         forwarded && !rule.Exact && sharesRule,
		"more headers than a rival": hasRival(func(other routing.Rule) bool {
			return headerCount(other) < headerCount(rule) && takesHeaders(other, in.Header)
		}),
		"a rival without its headers": hasRival(func(other routing.Rule) bool { return beats(other, rule) }),
		"a host rewrite":              forwarded && rule.RewriteHost != "",
		"a split":                     len(answer.Backends) > 1,
		"weight 0":                    len(rule.Backends) > 1 && hasBackend(func(b routing.Backend) bool { return b.Weight == 0 }),
		"another namespace's Service": s.Owner != "" && hasBackend(func(b routing.Backend) bool { return b.Namespace == Platform }),
		"another kind":                forwarded && hasOtherKind(rule),
		"a route's own namespace":     forwarded && s.Owner != "" && s.Route.Namespace != "",
		"a central namespace":         forwarded && s.Settings.HTTPRouteNamespace != "",
		"a cluster-scoped owner":      forwarded && s.Owner == "",
		"a route's own gateways":      found && len(s.Route.Gateways) > 0,
		"the mesh":                    found && in.Gateway == Mesh,
		"a catch-all":                 s.Route.CatchAll && isRoot(rule),
		"a catch-all with headers":    s.Route.CatchAll && isRoot(rule) && headerCount(rule) > 0,
	} {
		count := c[feature]
		if decides {
			count++
		}
		c[feature] = count
	}
}

func hasLongerHeader(rule routing.Rule, in Request) bool {
	for name, prefix := range rule.MatchHeaderPrefixes {
		if in.Header.Get(name) != strings.TrimSpace(prefix) {
			return true
		}
	}
	return false
}

// sharesRule reports whether the rule of the HTTPRoute that takes the request has several matches.
func (s Scenario) sharesRule(in Request) bool {
	if s.httpRoute == nil {
		return false
	}
	taken, found := match.HTTPRoute(&s.httpRoute.Spec, in.forMatching())
	return found && len(s.httpRoute.Spec.Rules[taken.Index].Matches) > 1
}

// Check fails the test unless each feature, apart from the given ones, decided at least so many requests.
func (c Coverage) Check(t testing.TB, least int, except ...string) {
	t.Helper()
	t.Logf("requests by feature: %v", c)
	if len(c) == 0 {
		t.Error("there were no requests")
	}
	for _, feature := range slices.Sorted(maps.Keys(c)) {
		if c[feature] < least && !slices.Contains(except, feature) {
			t.Errorf("%s: %d requests, and there should be at least %d", feature, c[feature], least)
		}
	}
}
