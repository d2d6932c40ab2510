// Package ambient keeps Kubeflow's access rules in force in Istio's ambient mode, where only a
// waypoint reads HTTP and ignores the policies that a profile has.
//
// For each Service of a route, a [Guard] keeps two AuthorizationPolicies. "<service>-waypoint" is
// enforced at the waypoint, and its rules are copied from the grants in the Service's namespace.
// "<service>-pods" lets only that waypoint reach the pods. The Guard also says which labels send the
// Service's traffic through the waypoint. A pod with a sidecar is left to its sidecar.
//
// The publish package runs a Guard for every route, so most controllers need only [ServiceLabels].
// With [routing.Settings.Waypoint] set, a controller needs get, list, watch, create, patch and delete
// on authorizationpolicies, list and watch on namespaces, get on services and list on pods. With
// list and watch on gateways too, it reports a waypoint that is missing.
//
// With [routing.Settings.RequireMeshAuthorization], a Guard also refuses a route to a pod in a profile that
// has no sidecar, or keeps a port of the Service from it. That needs list and watch on authorizationpolicies
// and namespaces, get on services and list on pods.
//
// Deciding who has access, authenticating users and installing a waypoint are not goals.
package ambient
