// Package routing turns one description of a route into an Istio VirtualService, a Gateway API
// HTTPRoute, or both, such that a request gets the same answer from either.
//
// This package is pure: it validates, builds and compares, and has no client. Most controllers describe
// a [Route] and hand it to the publish package, which reconciles the objects in a cluster. A controller
// that writes the objects itself uses [BuildVirtualService] and [BuildHTTPRoute], with
// [CopyVirtualServiceFields] and [CopyHTTPRouteFields] to learn whether an update is needed. Both
// work inside controller-runtime's CreateOrUpdate.
//
// It routes by host, path and header to Services, and splits requests by weight. Retries, mirroring,
// CORS and TLS are not goals.
package routing
