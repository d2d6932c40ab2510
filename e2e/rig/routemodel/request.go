package routemodel

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Each expression matches one of these, and nearly matches another.
var rests = []string{"/a", "/ab", "/a/b", "/a/x", "/a/x/y", "/ab/", "/v1.2/b", "/v1x2/a", "/lab", "/lab2/b", "/lab3", "/iris:explain", "/iris:explainer", "/x/iris:explain"}

// Request returns the next one. It stays near one of the route's rules, where the two back ends could disagree.
func (s Scenario) Request() Request {
	r := s.random
	rule := pick(r, s.Route.Rules...)
	in := s.RequestFor(rule)
	if in.Gateway = pick(r, s.Gateways()...); r.oneIn(10) {
		in.Gateway = pick(r, Public, Inner)
	}
	in.Host, in.Query = pick(r, s.Host, s.Host, s.Host, "a.b."+s.Host), pick(r, "", "?a=1&b=%2F")
	if near := strings.TrimSuffix(rule.Prefix, "/"); rule.Regex != "" && r.oneIn(2) {
		in.Path = near + pick(r, rests...)
	} else if !r.oneIn(4) {
		in.Path = near + pick(r, "", "", "/", r.path(1, 2), r.path(1, 2)+"/", "b", "b/", ".")
	}
	if !strings.HasPrefix(in.Path, "/") {
		in.Path = "/x" + in.Path
	}
	for _, name := range changedHeaders {
		if r.oneIn(2) && in.Header.Get(name) == "" {
			in.Header.Set(name, "from the client")
		}
	}
	// With another rule's headers too, the two compete.
	other := matchedBy(pick(r, s.Route.Rules...))
	for _, name := range slices.Sorted(maps.Keys(other)) {
		if r.oneIn(2) {
			in.Header.Set(name, strings.TrimSpace(other[name]))
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(rule.MatchHeaderPrefixes)), slices.Sorted(maps.Keys(rule.MatchHeaderRegexes))) {
		in.Header.Set(name, pick(r, "", "", "", "", "x")+in.Header.Get(name)+pick(r, "", "er", "+json; a=b"))
	}
	if r.oneIn(6) {
		in.Header.Set(pick(r, matchedHeaders...), strings.TrimSpace(pick(r, matchedValues...))+pick(r, "", "er"))
	}
	return in
}

// RequestFor returns one that the rule matches, though another rule may win it.
func (s Scenario) RequestFor(rule routing.Rule) Request {
	in := Request{Gateway: s.Gateways()[0], Host: s.Host, Path: rule.Prefix, Header: http.Header{}}
	if !rule.Exact {
		rest := "/"
		if rule.Regex != "" {
			rest = rests[slices.IndexFunc(rests, func(rest string) bool { return match.Whole(rule.Regex, rest) })]
		}
		in.Path = strings.TrimSuffix(rule.Prefix, "/") + rest
	}
	for name, value := range matchedBy(rule) {
		in.Header.Set(name, strings.TrimSpace(value))
	}
	return in
}

// matchedBy returns the shortest value of each header that the rule takes.
func matchedBy(rule routing.Rule) map[string]string {
	values := map[string]string{}
	maps.Copy(values, rule.MatchHeaders)
	maps.Copy(values, rule.MatchHeaderPrefixes)
	for name := range rule.MatchHeaderRegexes {
		values[name] = "fast"
	}
	return values
}
