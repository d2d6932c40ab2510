// Package hostname compares the host names of routes and gateways.
package hostname

import "strings"

// Covers reports whether pattern takes every request that host takes. Either may be "*", or start with "*.".
func Covers(pattern, host string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	return pattern == host || wildcard && strings.HasSuffix(host, suffix)
}
