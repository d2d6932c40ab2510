package routemodel

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Few segments, some of which start with others, so that prefixes nest and nearly match.
var (
	segments = []string{"a", "ab", "b", "lab", "lab2", "v1.2", "x-y", "~u", "a+b", "@", "A"}
	values   = []string{"plain", "/a/b/", " padded ", "two words", `"quoted"`, "a=b;c", "é", "100%", "%REQ(cookie)%", ""}
	timeouts = []time.Duration{0, 0, time.Millisecond, 1500 * time.Millisecond, 5 * time.Minute, 99999*time.Hour + 3599999*time.Millisecond}
	// changedHeaders are those that routes change. They also match on the first.
	changedHeaders = []string{"X-One", "x-two", "X-THREE", "X-Four", "x-five"}
	matchedHeaders = []string{"X-One", "X-LANE"}
	matchedValues  = []string{"fast", "Fast", " two words ", "f.*", "5%", "a`b", `"\n"`}
	// These overlap. No two lengths differ by one, or two headers would be more than an HTTPRoute takes.
	expressions = []string{`/.*b$`, `/(a|b)+`, `/a/[^/]+$`, `/a|/ab/.*`, `/v1\.2/.+`, `^/lab2?(/.*)?`, `/[a-z]+:explain`}
)

// headerExpression takes "fast" and "5%", and only a part of "faster".
const headerExpression = `fa[a-z]t|\d%`

type random struct{ *rand.Rand }

func pick[T any](r random, items ...T) T { return items[r.IntN(len(items))] }

func (r random) oneIn(count int) bool { return r.IntN(count) == 0 }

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
	// Owner is the owner's namespace, or empty if it is cluster-scoped.
	Owner    string
	Route    routing.Route
	Settings routing.Settings
	Host     string
	random   random
	base     string
	// httpRoute is nil if there can be none.
	httpRoute *gatewayv1.HTTPRoute
}

// NewScenario gives the same route and requests for the same seed.
func NewScenario(seed int) Scenario {
	r := random{rand.New(rand.NewPCG(uint64(seed), 0))}
	name := fmt.Sprint("route", seed)
	s := Scenario{Owner: Tenant, Route: routing.Route{Name: name}, Host: "kubeflow.example", base: "/" + name, random: r}
	s.chooseHostsAndGateways()
	if r.oneIn(4) {
		s.Settings.RedirectScheme, s.Settings.RedirectPort = "https", pick[int32](r, 0, 8443)
	}
	switch r.IntN(8) {
	case 0:
		s.Route.Namespace = Platform
	case 1:
		s.Settings.HTTPRouteNamespace = Central
	case 2:
		s.Owner, s.Route.Namespace = "", Platform
	}
	s.chooseRules()
	s.httpRoute, _ = routing.BuildHTTPRoute(s.Owner, s.Route, s.Settings) // Build judges a refusal
	return s
}

// The routes for "*" have a gateway apart from those for a shared name, which on Istio would hide them.
func (s *Scenario) chooseHostsAndGateways() {
	r, own := s.random, s.Route.Name+".example"
	gateway, other, hosts := Public, Inner, []string{"*"}
	if r.oneIn(2) {
		gateway, other, hosts = Inner, Public, []string{"Kubeflow.Example", "*.other.example"}
	}
	choices := [][]string{{" " + strings.ToUpper(gateway)}}
	switch r.IntN(7) {
	case 0, 1, 2:
		s.Host, s.base = own, ""
		s.Route.Hosts, s.Route.Labels = []string{own, "*." + own, "www." + own}, map[string]string{"app": s.Route.Name}
		choices = append(choices, []string{gateway, other}, []string{Mesh, gateway})
	case 3:
		s.Host, s.base, s.Route.CatchAll, hosts = own, "", true, []string{own}
	}
	if r.oneIn(3) {
		s.Route.Gateways, gateway = pick(r, choices...), other
	}
	s.Settings = SettingsFor(gateway)
	s.Settings.Hosts = hosts
}

func (s *Scenario) chooseRules() {
	r := s.random
	// Only a VirtualService has expressions under any prefix, and only an HTTPRoute has pools.
	rootExpressions, anyExpressions := len(s.Route.Hosts) > 0 && r.oneIn(2), r.oneIn(8)
	pools := !anyExpressions && r.oneIn(6)
	if rootExpressions && r.oneIn(2) {
		s.add(routing.Rule{Prefix: "/", Service: "one", Port: 80}) // first, and yet it must lose
	}
	count, nextAction := 1+r.IntN(8), func() routing.Rule { return r.action(pools) }
	if r.oneIn(5) {
		// Many rules with few actions fit an HTTPRoute only by sharing its rules.
		actions := []routing.Rule{nextAction(), nextAction(), nextAction()}
		actions[0].Rewrite, actions[1].Rewrite = "", ""
		count, nextAction = 30, func() routing.Rule { return pick(r, actions[0], actions[0], actions[1], actions[1], actions[2]) }
	}
	for range count {
		rule := nextAction()
		if rule.Prefix = s.base + r.path(0, 3); len(s.Route.Rules) > 0 && r.oneIn(3) {
			rule.Prefix = strings.TrimSuffix(pick(r, s.Route.Rules...).Prefix, "/")
		} else if s.base == "" && r.oneIn(5) {
			rule.Prefix = ""
		}
		switch {
		case r.oneIn(5):
			rule.Exact = true
		case rootExpressions:
			rule.Prefix, rule.Regex = "", pick(r, pick(r, expressions...), pick(r, expressions...), "")
		case anyExpressions && r.oneIn(2) && (rule.Prefix != "" || !s.Route.CatchAll):
			rule.Regex = pick(r, expressions...)
		default:
			rule.ForwardBarePath = r.oneIn(3) || count > 8 && !r.oneIn(4)
		}
		if rule.Prefix == "" && !rule.Exact && !anyExpressions {
			rule.Rewrite = ""
		}
		if rule.Prefix == "" || r.oneIn(2) {
			rule.Prefix += "/"
		}
		rule.MatchHeaders, rule.MatchHeaderPrefixes, rule.MatchHeaderRegexes = r.matches()
		s.add(rule)
		if rule.Exact && r.oneIn(2) {
			// These can share a rule of an HTTPRoute.
			rule.Prefix = s.base + r.path(1, 2)
			rule.MatchHeaders, rule.MatchHeaderPrefixes, rule.MatchHeaderRegexes = r.matches()
			s.add(rule)
		}
	}
}

// add leaves out a rule that would make the route invalid, or too long for an HTTPRoute.
func (s *Scenario) add(rule routing.Rule) {
	bare := func(rule routing.Rule) string { return strings.TrimSuffix(rule.Prefix, "/") }
	redirects := func(rule routing.Rule) bool { return !rule.Exact && !rule.ForwardBarePath && rule.Regex == "" }
	forwards := func(rule routing.Rule) bool { return rule.ForwardBarePath || rule.Exact && rule.Prefix == bare(rule) }
	clashes := func(other routing.Rule) bool {
		same := other.Exact == rule.Exact && (!rule.Exact || other.Prefix == rule.Prefix) && other.Regex == rule.Regex &&
			maps.Equal(other.MatchHeaders, rule.MatchHeaders) && maps.Equal(other.MatchHeaderPrefixes, rule.MatchHeaderPrefixes) &&
			maps.Equal(other.MatchHeaderRegexes, rule.MatchHeaderRegexes)
		return bare(other) == bare(rule) && (same || redirects(rule) && forwards(other) || forwards(rule) && redirects(other))
	}
	if slices.ContainsFunc(s.Route.Rules, clashes) {
		return
	}
	longer := s.Route
	longer.Rules = append(slices.Clip(longer.Rules), rule)
	if len(longer.Rules) <= 8 || !isTooLong(longer) {
		s.Route = longer
	}
}

func isTooLong(route routing.Route) bool {
	err := route.Check(routing.Settings{UseGatewayAPI: true})
	return err != nil && strings.Contains(err.Error(), "an HTTPRoute holds")
}

// action returns a rule without its match.
func (r random) action(pools bool) routing.Rule {
	if r.oneIn(6) {
		host, path := "Moved.Example", r.path(0, 2)+pick(r, "/", "/page")
		return pick(r, routing.Rule{RedirectHost: host}, routing.Rule{RedirectPath: path}, routing.Rule{RedirectHost: host, RedirectPath: path})
	}
	rule := routing.Rule{
		Rewrite: pick(r, "", "", "/", r.path(1, 2), r.path(1, 2)+"/"), RewriteHost: pick(r, "", "", "", "Inner.Example"),
		Timeout: pick(r, timeouts...), Headers: r.headers(),
	}
	if r.oneIn(4) {
		rule.ResponseHeaders = r.headers()
	}
	if r.oneIn(2) {
		rule.Service, rule.Port = pick(r, "one", "two"), pick[int32](r, 80, 81)
		return rule
	}
	for range 1 + r.IntN(3) {
		backend := routing.Backend{
			Name: pick(r, "one", "two"), Port: pick[int32](r, 80, 81), Namespace: pick(r, "", "", Tenant, Platform), Weight: pick[int32](r, 0, 10, 10, 20),
		}
		if pools && r.oneIn(2) {
			backend.Name, backend.Group, backend.Kind = "pool", "inference.networking.k8s.io", "InferencePool"
		}
		rule.Backends = append(rule.Backends, backend)
	}
	if len(rule.Backends) > 1 {
		rule.Backends[r.IntN(len(rule.Backends))].Weight += 10
	}
	return rule
}

func (r random) matches() (exact, prefixes, regexes map[string]string) {
	exact, prefixes, regexes = map[string]string{}, map[string]string{}, map[string]string{}
	for range pick(r, 0, 0, 0, 1, 3) {
		name := pick(r, matchedHeaders...)
		delete(exact, name)
		delete(prefixes, name)
		delete(regexes, name)
		if r.oneIn(4) {
			regexes[name] = headerExpression
		} else {
			pick(r, exact, exact, prefixes)[name] = pick(r, matchedValues...)
		}
	}
	return exact, prefixes, regexes
}

func (r random) headers() routing.Headers {
	headers := routing.Headers{Set: map[string]string{}, Add: map[string]string{}}
	for _, name := range changedHeaders {
		value := pick(r, values[:7]...)
		if r.oneIn(40) {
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
