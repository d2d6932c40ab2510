// Package reason names every reason that the library gives. The public package of that name has the few
// that an importer acts on.
package reason

import public "github.com/kubeflowrouting/kubeflow-routing/routing/reason"

// A route that is ready has one of these.
const (
	// Published means that every back end that is on has the route.
	Published = public.Published
	// Kept means that the caller asked for the route to be left as it is.
	Kept = "Kept"
	// RoutingOff means that no back end is on.
	RoutingOff = "RoutingOff"
	// NoRoutes means that the caller gave no routes, so that any earlier ones were removed.
	NoRoutes = "NoRoutes"
)

// These are about the route and its objects.
const (
	// InvalidRoute means that the route is wrong, or that a back end cannot express it.
	InvalidRoute = public.InvalidRoute
	// InvalidCall means that the publisher was never started, or was given an owner that it cannot serve.
	InvalidCall = "InvalidCall"
	// RouteRejected means that the API server refused to store a route object or a ReferenceGrant.
	RouteRejected = "RouteRejected"
	// RouteProtected means that taking over an existing route would remove something that protects it.
	RouteProtected = "RouteProtected"
	// NameTaken means that each name that an object could have belongs to another one.
	NameTaken = "NameTaken"
	// KindNotServed means that the CRD of a kind that is needed is not installed.
	KindNotServed = public.KindNotServed
	// KindForbidden means that the controller may not list and watch a kind that is needed.
	KindForbidden = public.KindForbidden
	// Retrying means that a request failed, and may succeed later.
	Retrying = public.Retrying
	// OwnerDeleted means that the owner is being deleted.
	OwnerDeleted = "OwnerDeleted"
)

// These are about gateways.
const (
	// AwaitingGateway means that a Gateway has not accepted the HTTPRoute yet.
	AwaitingGateway = public.AwaitingGateway
	// GatewayNotProgrammed means that a Gateway carries no traffic for the HTTPRoute.
	GatewayNotProgrammed = "GatewayNotProgrammed"
	// GatewayNotFound means that none of the VirtualService's gateways exists, or that the HTTPRoute's is gone.
	GatewayNotFound = "GatewayNotFound"
	// NoMatchingHost means that none of the VirtualService's gateways serves its hosts.
	NoMatchingHost = "NoMatchingHost"
	// HostNotServed means that the ingress has a host or port that only a VirtualService could serve.
	HostNotServed = "HostNotServed"
)

// These are about authorization in the mesh.
const (
	// NoService means that a Service of the route does not exist yet.
	NoService = "NoService"
	// AwaitingServiceLabels means that a Service does not have its waypoint labels yet.
	AwaitingServiceLabels = "AwaitingServiceLabels"
	// LabelTaken means that someone else has given one of those labels another value.
	LabelTaken = "LabelTaken"
	// WaypointNotReady means that the waypoint is missing, does not run, or does not admit the namespace.
	WaypointNotReady = "WaypointNotReady"
	// OutsideMesh means that neither a sidecar nor ztunnel would check the requests to a pod.
	OutsideMesh = "OutsideMesh"
	// EnforcementUnknown means that a pod's settings change the mesh in a way that may turn those checks off.
	EnforcementUnknown = "EnforcementUnknown"
	// UnsupportedService means that no policy can protect a back end, such as a headless Service.
	UnsupportedService = public.UnsupportedService
	// NoDefaultDeny means that the waypoint would admit requests that no policy allows.
	NoDefaultDeny = "NoDefaultDeny"
	// NoGrants means that the namespace gives nobody access.
	NoGrants = "NoGrants"
	// TooManyGrants means that the namespace's grants do not fit in one AuthorizationPolicy.
	TooManyGrants = "TooManyGrants"
	// UnenforcedPolicy means that a waypoint would skip a policy that restricts the pods.
	UnenforcedPolicy = "UnenforcedPolicy"
	// InvalidProbe means that a probe's principal, path or port is wrong.
	InvalidProbe = "InvalidProbe"
	// PolicyRejected means that the API server refused to store an AuthorizationPolicy.
	PolicyRejected = "PolicyRejected"
	// PolicyOutdated means that a stored policy admits more than it should, and could not be corrected.
	PolicyOutdated = "PolicyOutdated"
)

// These are about Authorino.
const (
	// AwaitingAuthorino means that Authorino has not reported the AuthConfig ready yet.
	AwaitingAuthorino = "AwaitingAuthorino"
	// AuthorinoNotAsked means that no proxy on the route's way asks Authorino.
	AuthorinoNotAsked = "AuthorinoNotAsked"
	// AuthConfigNotReady means that Authorino objects to the AuthConfig.
	AuthConfigNotReady = "AuthConfigNotReady"
	// AuthConfigRejected means that the API server refused to store the AuthConfig.
	AuthConfigRejected = "AuthConfigRejected"
)
