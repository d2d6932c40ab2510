package routing

import "time"

// Route says where a workload answers behind the gateway.
type Route struct {
	// Name is the name of the objects built from the route. Outside the owner's namespace, where other
	// owners' routes are too, it becomes "<the owner's namespace>.<Name>".
	Name string
	// Namespace holds those objects. Empty means the owner's, or [Settings.HTTPRouteNamespace]. The
	// route of a cluster-scoped owner needs one, which is then also that of its Services.
	Namespace string
	// Hosts are the route's own hosts. Empty means the shared ones in [Settings].
	Hosts []string
	// Gateways are the route's own gateways, each "namespace/name", or "mesh" for Istio's sidecars.
	// Empty means those in [Settings].
	Gateways []string
	// CatchAll lets a rule take "/" on a shared host, and so every path there that no other route takes.
	CatchAll bool
	// Rules may be in any order. Of those that match a request, the one with the longest prefix wins;
	// then an exact one, the one with the longest Regex, the one that matches most headers, and the first.
	Rules []Rule
	// Labels and Annotations go on the objects built from the route.
	Labels, Annotations map[string]string
}

// Rule sends the requests under one path to a Service or to several back ends, or redirects them.
type Rule struct {
	// Prefix matches whole segments: "/a" and "/a/" both take "/a/" and "/a/b", never "/ab". The
	// bare "/a" is redirected to "/a/". On a shared host, "/" needs [Route.CatchAll].
	Prefix string
	// ForwardBarePath forwards the bare "/a" instead, as an API whose endpoint is the prefix needs.
	ForwardBarePath bool
	// Exact takes only the path that Prefix spells, with or without its final slash.
	Exact bool
	// Regex takes only the paths whose whole rest after Prefix matches it, as in "/v1/[^/]+:explain".
	// It is in RE2 syntax, and starts with a slash.
	Regex string
	// MatchHeaders takes only the requests in which each of these headers has exactly that value.
	MatchHeaders map[string]string
	// MatchHeaderPrefixes takes only the requests in which each of these headers starts with that value.
	MatchHeaderPrefixes map[string]string
	// MatchHeaderRegexes takes only the requests that have each of these headers, with a whole value that
	// matches that expression in RE2 syntax.
	MatchHeaderRegexes map[string]string

	// RedirectHost and RedirectPath answer with a 302 to that host, that whole path, or both. The rest of the
	// URL stays. A rule with either has none of the fields below.
	RedirectHost, RedirectPath string

	// Service is the name of a Service in the owner's namespace, and Port the number of one of its ports.
	Service string
	Port    int32
	// Backends stand in for Service and Port: to split requests, or to reach another namespace or kind.
	Backends []Backend

	// Rewrite replaces Prefix before the request is forwarded. Empty keeps the path.
	Rewrite string
	// RewriteHost replaces the Host header. Through a gateway inside the cluster that can reach any
	// tenant's server, so never take it from a tenant.
	RewriteHost string
	// Headers changes the request's headers.
	Headers Headers
	// ResponseHeaders changes the headers of the back end's response. On a shared host a response can set
	// cookies for every other route, so never take it from a tenant.
	ResponseHeaders Headers
	// Timeout bounds the whole request, in whole milliseconds. Zero means no limit.
	Timeout time.Duration
}

// Backend gets a share of a rule's requests.
type Backend struct {
	// Name and Port are as [Rule.Service] and [Rule.Port]. Only a Service needs a port.
	Name string
	Port int32
	// Namespace is the back end's. Empty means the owner's.
	Namespace string
	// Weight is its share, out of the sum of the rule's weights. With 0 it is left out, unless it is the only one.
	Weight int32
	// Group and Kind name another kind than Service, such as an InferencePool. Only an HTTPRoute can have one.
	Group, Kind string
}

// Headers lists changes to the headers of a request or a response. Names ignore case, and values are literal text.
// Host, the headers that frame a body and those that carry the user's identity cannot be changed.
type Headers struct {
	// Set overwrites a header, and Add appends a value to it.
	Set, Add map[string]string
	// Remove deletes a header.
	Remove []string
}
