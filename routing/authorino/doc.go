// Package authorino publishes routes that have hosts of their own, such as those of model servers,
// behind Authorino wherever Open Data Hub's configuration calls for it.
//
// Use a [Publisher] in place of the publish package's. While [Required] is false it behaves the same,
// and Authorino need not be installed. Otherwise the route exists only while its AuthConfig is ready
// and a proxy asks Authorino. The AuthConfig admits callers who have the RBAC permission to get the route's owner.
//
// Besides the RBAC permissions for publishing, the controller needs get, list, watch, create, patch and
// delete on authconfigs, and list and watch on datascienceclusters. To see who asks, it needs list and watch on
// authorizationpolicies, gateways and gatewayclasses, list on pods, and get on services.
//
// Authorino tells routes apart only by host, so routes on a shared host are not a goal. Neither is
// installing Authorino, or making a gateway ask it.
package authorino
