// Package reason names the library's reasons that our controllers and plugin act on. The library exports only
// a few of them. A test compares each spelling here with docs/reference/reasons.md.
package reason

import "github.com/kubeflowrouting/kubeflow-routing/routing/reason"

// The library's package internal/reason explains these.
const (
	AwaitingGateway      = reason.AwaitingGateway
	EnforcementUnknown   = "EnforcementUnknown"
	GatewayNotFound      = "GatewayNotFound"
	GatewayNotProgrammed = "GatewayNotProgrammed"
	InvalidRoute         = reason.InvalidRoute
	KindForbidden        = reason.KindForbidden
	KindNotServed        = reason.KindNotServed
	LabelTaken           = "LabelTaken"
	NameTaken            = "NameTaken"
	NoDefaultDeny        = "NoDefaultDeny"
	NoGrants             = "NoGrants"
	NoMatchingHost       = "NoMatchingHost"
	NoService            = "NoService"
	OutsideMesh          = "OutsideMesh"
	OwnerDeleted         = "OwnerDeleted"
	Retrying             = reason.Retrying
	RouteProtected       = "RouteProtected"
	RouteRejected        = "RouteRejected"
	UnenforcedPolicy     = "UnenforcedPolicy"
	WaypointNotReady     = "WaypointNotReady"
)
