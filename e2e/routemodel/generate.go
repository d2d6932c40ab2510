// Package routemodel makes seeded random routes and requests, and says what should become of each request.
package routemodel

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Few segments, some of which start with others, so that prefixes nest and nearly match.
var (
	segments = []string{"a", "ab", "b", "lab", "lab2", "v1.2", "x-y", "~u", "a+b", "@", "A"}
	values   = []string{"plain", "/a/b/", " padded ", "two words", `"quoted"`, "a=b;c", "é", "100%", "%REQ(cookie)%", ""}
	timeouts = []time.Duration{0, 0, time.Millisecond, 1500 * time.Millisecond, 5 * time.Minute, 99999*time.Hour + 3599999*time.Millisecond}
)

// HeaderNames are the headers that routes change and requests carry.
var HeaderNames = []string{"X-One", "x-two", "X-THREE", "X-Four", "x-five"}

type random struct{ *rand.Rand }

func pick[T any](r random, items ...T) T { return items[r.IntN(len(items))] }

func (r random) path(least, most int) string {
	var path strings.Builder
	for range least + r.IntN(most-least+1) {
		path.WriteString("/" + pick(r, segments...))
	}
	return path.String()
}

// Scenario is one valid route under some settings. Its paths or its host are its own, so that many
// can share a gateway.
type Scenario struct {
	Route    routing.Route
	Settings routing.Settings
	Host     string
	random   random
	base     string
}

// NewScenario gives the same route and requests for the same seed.
func NewScenario(seed int) Scenario {
	r := random{rand.New(rand.NewPCG(uint64(seed), 0))}
	name := fmt.Sprint("route", seed)
	s := Scenario{Route: routing.Route{Name: name}, Settings: routing.DefaultSettings(), Host: "kubeflow.example", base: "/" + name, random: r}
	s.Settings.Hosts = pick(r, []string{"*"}, []string{"Kubeflow.Example", "*.other.example"})
	if r.IntN(4) == 0 {
		s.Settings.RedirectScheme, s.Settings.RedirectPort = "https", pick[int32](r, 0, 8443)
	}
	if r.IntN(3) == 0 {
		s.Host, s.base = name+".example", ""
		s.Route.Hosts, s.Route.Labels = []string{s.Host, "*." + s.Host, "www." + s.Host}, map[string]string{"app": name}
	}
	for range 1 + r.IntN(8) {
		rule := routing.Rule{
			Prefix: s.base + r.path(0, 3), Service: pick(r, "one", "two"), Port: pick[int32](r, 80, 81),
			Rewrite: pick(r, "", "", "/", r.path(1, 2), r.path(1, 2)+"/"), Timeout: pick(r, timeouts...), Headers: r.headers(),
		}
		if slices.ContainsFunc(s.Route.Rules, func(other routing.Rule) bool { return strings.TrimSuffix(other.Prefix, "/") == rule.Prefix }) {
			continue
		}
		if rule.Prefix == "" {
			rule.Rewrite = ""
		}
		if rule.Prefix == "" || r.IntN(2) == 0 {
			rule.Prefix += "/"
		}
		s.Route.Rules = append(s.Route.Rules, rule)
	}
	return s
}

func (r random) headers() routing.Headers {
	headers := routing.Headers{Set: map[string]string{}, Add: map[string]string{}}
	for _, name := range HeaderNames {
		value := pick(r, values[:7]...)
		if r.IntN(40) == 0 {
			value = pick(r, values[7:]...) // only a VirtualService can express these
		}
		switch r.IntN(8) {
		case 0:
			headers.Set[name] = value
		case 1:
			headers.Add[name] = value
		case 2:
			headers.Remove = append(headers.Remove, name)
		}
	}
	return headers
}

// Request is a GET. Query is empty or starts with "?".
type Request struct {
	Host, Path, Query string
	Header            http.Header
}

// Request returns the next one. It stays near one of the route's prefixes, where the two back ends could disagree.
func (s Scenario) Request() Request {
	r := s.random
	near := strings.TrimSuffix(pick(r, s.Route.Rules...).Prefix, "/")
	path := near + pick(r, "", "/", "/", r.path(1, 2), r.path(1, 2)+"/", "b", "b/", ".")
	if !strings.HasPrefix(path, "/") {
		path = "/x" + path
	}
	header := http.Header{}
	for _, name := range HeaderNames {
		if r.IntN(2) == 0 {
			header.Set(name, "from the client")
		}
	}
	return Request{Host: pick(r, s.Host, s.Host, s.Host, "a.b."+s.Host), Path: path, Query: pick(r, "", "?a=1&b=%2F"), Header: header}
}
