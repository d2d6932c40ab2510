// Package feature names what an HTTPRoute of ours may use, and a gateway may lack.
package feature

import "strings"

// The Gateway API has these names, and a GatewayClass may list them in its status.
const (
	RequestTimeout = "HTTPRouteRequestTimeout"
	PathRewrite    = "HTTPRoutePathRewrite"
	HostRewrite    = "HTTPRouteHostRewrite"
	PathRedirect   = "HTTPRoutePathRedirect"
	SchemeRedirect = "HTTPRouteSchemeRedirect"
	PortRedirect   = "HTTPRoutePortRedirect"

	ResponseHeaderModification = "HTTPRouteResponseHeaderModification"
)

// No GatewayClass lists these, so only an operator can declare one missing.
const (
	RequestHeaderModifier = "RequestHeaderModifier"
	AsteriskInRedirect    = "AsteriskInRedirect"
	HeaderRegex           = "HeaderRegex"
)

// Listed are the features that a GatewayClass can list, and All adds the others.
var (
	Listed = []string{RequestTimeout, PathRewrite, HostRewrite, PathRedirect, SchemeRedirect, PortRedirect, ResponseHeaderModification}
	All    = append([]string{RequestHeaderModifier, AsteriskInRedirect, HeaderRegex}, Listed...)
)

// Spelling returns a feature's name in its proper letter case, and any other text as it is.
func Spelling(text string) string {
	for _, name := range All {
		if strings.EqualFold(name, text) {
			return name
		}
	}
	return text
}

// Lacks reports whether a feature is declared missing. One that is not listed counts as supported.
func Lacks(features map[string]bool, name string) bool {
	has, named := features[name]
	return named && !has
}
