// Package ambient is what a controller needs to know of authorization in Istio's mesh, which a publisher enforces.
//
// In ambient mode only a waypoint reads HTTP, and it ignores the policies that a profile has. So with
// routing.Settings.Waypoint set, a publisher keeps two AuthorizationPolicies for each Service of a route.
// "<service>-waypoint" is enforced at the waypoint, and its rules are copied from the grants in the Service's
// namespace. "<service>-pods" lets only that waypoint reach the pods. The controller must copy the outcome's
// [ServiceLabels] to the Service. A pod with a sidecar is left to its sidecar.
//
// The controller then needs get, list, watch, create, patch and delete on authorizationpolicies, list and
// watch on namespaces, get on services and list on pods. With list and watch on gateways too, it reports a
// waypoint that is missing.
//
// With routing.Settings.RequireMeshAuthorization, a publisher also refuses a route to a pod in a profile that
// has no sidecar, or keeps a port of the Service from it. That needs list and watch on authorizationpolicies
// and namespaces, get on services and list on pods.
//
// Deciding who has access, authenticating users and installing a waypoint are not goals.
package ambient
