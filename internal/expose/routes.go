package expose

import (
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// The routes hold a server's state, since a tenant can write neither kind of route, and since that takes no other write.
const (
	// hostAnnotation names the profile's host on which a route serves.
	hostAnnotation = "routing.kubeflow.org/profile-host"
	// redirectAnnotation marks the route that sends the shared hosts' requests there.
	redirectAnnotation = "routing.kubeflow.org/redirects-to"
	// stoppedAnnotation marks a route from its server's stop until the next pod is first ready.
	stoppedAnnotation = "routing.kubeflow.org/stopped"

	// loginPrefix is oauth2-proxy's. Its sign-in page may be shown on any host, and links to this path there.
	loginPrefix = "/oauth2"
)

// address says how an owner's URL is answered.
type address struct {
	// host is empty for the shared ones.
	host string
	// stoppedPage, if set, gets the browsers that navigate to one of the first stoppedPrefixes.
	stoppedPage     string
	stoppedPrefixes int
}

// checksOrigins is false if the operator has declared that the gateway cannot.
func checksOrigins(settings routing.Settings) bool {
	return routing.Rule{Prefix: "/any", MatchHeaderRegexes: map[string]string{"origin": "any"}, RedirectPath: refusalPath}.Check(
		routing.Settings{UseGatewayAPI: settings.UseGatewayAPI, GatewayFeatures: settings.GatewayFeatures}) == nil
}

// serving takes a route of plain prefixes. If an HTTPRoute cannot hold all that the address adds, the last prefixes
// forward their bare path instead of redirecting it. If that is not enough, the stopped page is left out.
func (a address) serving(plain routing.Route, settings routing.Settings) routing.Route {
	route := ClosePathsOpenToAnyone(plain, settings)
	if a == (address{}) {
		return route
	}
	whole := a.addTo(route, settings)
	for last := len(plain.Rules) - 1; settings.UseGatewayAPI && whole.Check(settings) != nil; last-- {
		if last < 0 && a.stoppedPage != "" {
			return address{host: a.host}.serving(plain, settings)
		}
		if last < 0 {
			break // the publisher says what is wrong
		}
		route.Rules[last].ForwardBarePath = true
		whole = a.addTo(route, settings)
	}
	return whole
}

func (a address) addTo(route routing.Route, settings routing.Settings) routing.Route {
	forwarding := route.Rules
	route.Rules, route.Annotations = slices.Clone(forwarding), map[string]string{}
	var dashboard string
	if a.host != "" {
		route.Hosts, route.Annotations[hostAnnotation] = []string{a.host}, a.host
		if checksOrigins(settings) {
			route.Rules = append(route.Rules, refusals(forwarding, a.host)...)
		}
		// Each route needs this rule, since on Istio a named host hides the routes of a wildcard.
		if shared := namedSharedHosts(settings); len(shared) > 0 {
			dashboard = shared[0]
			route.Rules = append(route.Rules, routing.Rule{Prefix: loginPrefix, ForwardBarePath: true, RedirectHost: dashboard})
		}
	}
	for _, rule := range forwarding[:a.stoppedPrefixes] {
		stopped := samePaths(rule)
		stopped.MatchHeaders = map[string]string{"sec-fetch-mode": "navigate"}
		stopped.RedirectHost, stopped.RedirectPath = dashboard, a.stoppedPage
		route.Rules = append(route.Rules, stopped)
		route.Annotations[stoppedAnnotation] = "true"
	}
	return route
}

// redirecting returns the route that keeps the web apps' links working.
func (a address) redirecting(plain routing.Route) routing.Route {
	route := routing.Route{Name: plain.Name + ".redirect", Labels: plain.Labels, Annotations: map[string]string{redirectAnnotation: a.host}}
	for _, rule := range plain.Rules {
		route.Rules = append(route.Rules, routing.Rule{Prefix: rule.Prefix, ForwardBarePath: true, RedirectHost: a.host})
	}
	return route
}
