// Package authorino publishes routes that have hosts of their own, such as those of model servers,
// behind Authorino wherever Open Data Hub's configuration calls for it.
//
// A [Publisher] stands in for that of the publish package. While [Required] is false it publishes
// the route as that does, and Authorino need not be installed. Otherwise the route stands only while
// its AuthConfig is ready, which admits the callers who may get the route's owner.
//
// Besides the rights that publishing needs, the controller needs get, list, watch, create, patch and
// delete on authconfigs, and list and watch on datascienceclusters.
//
// Authorino tells routes apart only by host, so routes on a shared host are not a goal. Neither is
// installing Authorino, or making a gateway ask it.
package authorino
