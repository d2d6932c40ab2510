package routing

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/hostname"
)

// URL returns where the route's first rule answers, for the owner's status.
//
// The host is the first without a wildcard among the route's own, or else among those in the settings.
// If there is none, the URL is only a path. The scheme and the port are those of redirects. The
// scheme is by default http, or https with port 443.
func (r Route) URL(settings Settings) string {
	var address url.URL
	if len(r.Rules) > 0 {
		rule := r.Rules[0].canonicalMatch()
		if address.Path = rule.Prefix; rule.ForwardBarePath {
			address.Path = withoutSlash(rule.Prefix)
		}
	}
	served, candidates := r.hosts(settings), r.Hosts
	if len(candidates) == 0 {
		candidates = slices.Concat(settings.Hosts, settings.SharedHosts)
	}
	for _, host := range candidates {
		if host = canonicalName(host); !strings.HasPrefix(host, anyHost) && slices.ContainsFunc(served, func(pattern string) bool { return hostname.Covers(pattern, host) }) {
			address.Scheme, address.Host = publicScheme(settings), host
			break
		}
	}
	if usual := map[string]int32{"http": 80, "https": 443}; address.Host != "" && settings.RedirectPort != 0 && settings.RedirectPort != usual[address.Scheme] {
		address.Host = net.JoinHostPort(address.Host, strconv.Itoa(int(settings.RedirectPort)))
	}
	// A valid path needs no escapes, and gateways would not all decode them before they match.
	address.RawPath = address.Path
	return address.String()
}

func publicScheme(settings Settings) string {
	if settings.RedirectScheme == "" && settings.RedirectPort == 443 {
		return "https"
	}
	return cmp.Or(settings.RedirectScheme, "http")
}
