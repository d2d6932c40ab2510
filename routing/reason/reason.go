// Package reason names the reasons of an outcome that a controller's code is likely to act on.
//
// The library has more, and a gateway that objects to an HTTPRoute gives its own, such as NotAllowedByListeners.
// docs/reference/reasons.md lists them all, and their spelling does not change.
package reason

const (
	// Published means that every back end that is on has the route.
	Published = "Published"
	// InvalidRoute means that the route is wrong, or that a back end cannot express it.
	InvalidRoute = "InvalidRoute"
	// KindNotServed means that the CRD of a kind that is needed is not installed.
	KindNotServed = "KindNotServed"
	// KindForbidden means that the controller may not list and watch a kind that is needed.
	KindForbidden = "KindForbidden"
	// Retrying means that a request failed, and may succeed later.
	Retrying = "Retrying"
	// AwaitingGateway means that a Gateway has not accepted the HTTPRoute yet.
	AwaitingGateway = "AwaitingGateway"
	// UnsupportedService means that no policy can protect a back end, such as a headless Service.
	UnsupportedService = "UnsupportedService"
)
