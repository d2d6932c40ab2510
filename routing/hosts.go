package routing

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/hostname"
)

const anyHost = "*"

// hosts returns the names that the route answers to. Istio refuses a list in which a wildcard
// covers another entry, and the covered entry adds nothing, so it is left out.
func (r Route) hosts(settings Settings) []string {
	given := r.Hosts
	if len(given) == 0 {
		given = settings.Hosts
	}
	hosts := make([]string, len(given))
	for i, host := range given {
		hosts[i] = canonicalName(host)
	}
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return slices.ContainsFunc(hosts, func(other string) bool { return other != host && hostname.Covers(other, host) })
	})
}

// sharesHost reports whether the route answers on a host that others use too. A wildcard among the
// default hosts does not make every name under it shared, or no route could have a host of its own.
func (r Route) sharesHost(settings Settings) bool {
	return len(r.Hosts) == 0 || slices.ContainsFunc(r.Hosts, func(own string) bool {
		coversIt := func(shared string) bool { return hostname.Covers(canonicalName(own), canonicalName(shared)) }
		overlaps := func(shared string) bool {
			return coversIt(shared) || hostname.Covers(canonicalName(shared), canonicalName(own))
		}
		return slices.ContainsFunc(settings.Hosts, coversIt) || slices.ContainsFunc(settings.SharedHosts, overlaps)
	})
}

func validateOwnHosts(hosts []string) field.ErrorList {
	at := field.NewPath("hosts")
	if len(hosts) > maxHosts {
		return field.ErrorList{field.TooMany(at, len(hosts), maxHosts)}
	}
	var errs field.ErrorList
	for i, host := range hosts {
		if !isHostName(canonicalName(host)) {
			errs = append(errs, field.Invalid(at.Index(i), host, `must be a DNS name without a port, optionally after "*."`))
		}
	}
	return errs
}

func isHostName(host string) bool {
	labels := strings.Split(strings.TrimPrefix(host, "*."), ".")
	return len(host) <= validation.DNS1123SubdomainMaxLength && !slices.ContainsFunc(labels, func(label string) bool {
		return len(validation.IsDNS1123Label(label)) > 0
	})
}

func isPreciseHost(host string) bool { return isHostName(host) && !strings.HasPrefix(host, anyHost) }

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}
