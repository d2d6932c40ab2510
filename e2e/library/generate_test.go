package library_test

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
	segments    = []string{"a", "ab", "b", "lab", "lab2", "v1.2", "x-y", "~u", "a+b", "@", "A"}
	headerNames = []string{"X-One", "x-two", "X-THREE", "X-Four", "x-five"}
	values      = []string{"plain", "/a/b/", " padded ", "two words", `"quoted"`, "a=b;c", "é", "100%", "%REQ(cookie)%", ""}
	timeouts    = []time.Duration{0, 0, time.Millisecond, 1500 * time.Millisecond, 5 * time.Minute, 99999*time.Hour + 3599999*time.Millisecond}
)

type random struct{ *rand.Rand }

func pick[T any](r random, items ...T) T { return items[r.IntN(len(items))] }

func (r random) path(least, most int) string {
	var path strings.Builder
	for range least + r.IntN(most-least+1) {
		path.WriteString("/" + pick(r, segments...))
	}
	return path.String()
}

// scenario is one valid route under some settings. Its paths or its host are its own, so that many
// can share a gateway.
type scenario struct {
	route    routing.Route
	settings routing.Settings
	host     string
	base     string
}

func newScenario(seed int) (scenario, random) {
	r := random{rand.New(rand.NewPCG(uint64(seed), 0))}
	name := fmt.Sprint("route", seed)
	s := scenario{route: routing.Route{Name: name}, settings: routing.DefaultSettings(), host: "kubeflow.example", base: "/" + name}
	s.settings.Hosts = pick(r, []string{"*"}, []string{"Kubeflow.Example", "*.other.example"})
	if r.IntN(4) == 0 {
		s.settings.RedirectScheme, s.settings.RedirectPort = "https", pick[int32](r, 0, 8443)
	}
	if r.IntN(3) == 0 {
		s.host, s.base = name+".example", ""
		s.route.Hosts, s.route.Labels = []string{s.host, "*." + s.host, "www." + s.host}, map[string]string{"app": name}
	}
	for range 1 + r.IntN(8) {
		rule := routing.Rule{
			Prefix: s.base + r.path(0, 3), Service: pick(r, "one", "two"), Port: pick[int32](r, 80, 81),
			Rewrite: pick(r, "", "", "/", r.path(1, 2), r.path(1, 2)+"/"), Timeout: pick(r, timeouts...), Headers: r.headers(),
		}
		if slices.ContainsFunc(s.route.Rules, func(other routing.Rule) bool { return strings.TrimSuffix(other.Prefix, "/") == rule.Prefix }) {
			continue
		}
		if rule.Prefix == "" {
			rule.Rewrite = ""
		}
		if rule.Prefix == "" || r.IntN(2) == 0 {
			rule.Prefix += "/"
		}
		s.route.Rules = append(s.route.Rules, rule)
	}
	return s, r
}

func (r random) headers() routing.Headers {
	headers := routing.Headers{Set: map[string]string{}, Add: map[string]string{}}
	for _, name := range headerNames {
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

type request struct {
	host, path, query string
	header            http.Header
}

// request stays near one of the route's prefixes, where the two back ends could disagree.
func (s scenario) request(r random) request {
	near := strings.TrimSuffix(pick(r, s.route.Rules...).Prefix, "/")
	path := near + pick(r, "", "/", "/", r.path(1, 2), r.path(1, 2)+"/", "b", "b/", ".")
	if !strings.HasPrefix(path, "/") {
		path = "/x" + path
	}
	header := http.Header{}
	for _, name := range headerNames {
		if r.IntN(2) == 0 {
			header.Set(name, "from the client")
		}
	}
	return request{host: pick(r, s.host, s.host, s.host, "a.b."+s.host), path: path, query: pick(r, "", "?a=1&b=%2F"), header: header}
}
