package routemodel

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func split(path string) []string { return strings.Split(strings.TrimSuffix(path, "/"), "/") }

func lowerCase(names []string) []string {
	return strings.Fields(strings.ToLower(strings.Join(names, " ")))
}

// Gateways are those that serve the route.
func (s Scenario) Gateways() []string {
	if len(s.Route.Gateways) > 0 {
		return lowerCase(s.Route.Gateways)
	}
	return s.Settings.IstioGateways
}

// AsDocumented reads the route itself.
func (s Scenario) AsDocumented(in Request) Answer {
	rule, found := s.winner(in)
	if !found {
		return Answer{}
	}
	if isBare(rule, in) && !rule.ForwardBarePath {
		return RedirectTo(http.StatusFound, s.Settings.RedirectScheme, "", s.Settings.RedirectPort, in.Path+"/"+in.Query)
	}
	if isRedirect(rule) {
		return RedirectTo(http.StatusFound, s.Settings.RedirectScheme, strings.ToLower(rule.RedirectHost), s.Settings.RedirectPort, cmp.Or(rule.RedirectPath, in.Path)+in.Query)
	}
	path := cmp.Or(rule.Rewrite, rule.Prefix)
	if !rule.Exact {
		path = cmp.Or(strings.Join(slices.Concat(split(path), strings.Split(in.Path, "/")[len(split(rule.Prefix)):]), "/"), "/")
	}
	return Answer{
		Backends: s.shares(rule), Host: cmp.Or(strings.ToLower(rule.RewriteHost), in.Host), URI: path + in.Query, Timeout: rule.Timeout,
		Header:         changed(in.Header, rule.Headers.Remove, rule.Headers.Set, rule.Headers.Add, strings.TrimSpace),
		ResponseHeader: changed(ServerHeader(), rule.ResponseHeaders.Remove, rule.ResponseHeaders.Set, rule.ResponseHeaders.Add, strings.TrimSpace),
	}
}

func isRedirect(rule routing.Rule) bool { return rule.RedirectHost+rule.RedirectPath != "" }

func isBare(rule routing.Rule, in Request) bool {
	return !rule.Exact && in.Path == strings.TrimSuffix(rule.Prefix, "/")
}

func (s Scenario) winner(in Request) (best routing.Rule, found bool) {
	hosts := s.Route.Hosts
	if len(hosts) == 0 {
		hosts = s.Settings.Hosts
	}
	if !matchesHost(lowerCase(hosts), in.Host) || !slices.Contains(s.Gateways(), in.Gateway) {
		return best, false
	}
	for _, rule := range s.Route.Rules {
		if takesPath(rule, in.Path) && takesHeaders(rule, in.Header) && (!found || beats(rule, best)) {
			best, found = rule, true
		}
	}
	return best, found
}

func takesPath(rule routing.Rule, path string) bool {
	if rule.Exact {
		return path == rule.Prefix
	}
	prefix, asked := split(rule.Prefix), strings.Split(path, "/")
	if len(prefix) > len(asked) || !slices.Equal(prefix, asked[:len(prefix)]) {
		return false
	}
	return rule.Regex == "" || match.Whole(rule.Regex, path[len(strings.Join(prefix, "/")):])
}

func takesHeaders(rule routing.Rule, header http.Header) bool {
	for name, value := range rule.MatchHeaders {
		if header.Get(name) != strings.TrimSpace(value) {
			return false
		}
	}
	for name, prefix := range rule.MatchHeaderPrefixes {
		if !strings.HasPrefix(header.Get(name), strings.TrimSpace(prefix)) {
			return false
		}
	}
	for name, expression := range rule.MatchHeaderRegexes {
		if !match.Whole(expression, header.Get(name)) {
			return false
		}
	}
	return true
}

func beats(a, b routing.Rule) bool {
	if longer := len(split(a.Prefix)) - len(split(b.Prefix)); longer != 0 {
		return longer > 0
	}
	if a.Exact != b.Exact {
		return a.Exact
	}
	return cmp.Or(len(strings.TrimPrefix(a.Regex, "^"))-len(strings.TrimPrefix(b.Regex, "^")), headerCount(a)-headerCount(b)) > 0
}

func (s Scenario) shares(rule routing.Rule) Shares {
	home := cmp.Or(s.Owner, s.Route.Namespace)
	if len(rule.Backends) == 0 {
		return Shares{{Namespace: home, Name: rule.Service, Port: rule.Port}: 1}
	}
	shares := Shares{}
	for _, backend := range rule.Backends {
		share := backend.Weight
		if len(rule.Backends) == 1 {
			share = 1
		}
		if backend.Namespace, backend.Weight = cmp.Or(backend.Namespace, home), 0; share > 0 {
			shares[backend] += share
		}
	}
	return shares.Reduced()
}
