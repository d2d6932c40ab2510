package routing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The limits of the HTTPRoute CRD.
const (
	httpRouteMaxItems       = 16 // rules, hostnames, and headers in one list
	httpRouteMaxValueLength = 4096
	httpRouteTimeoutBound   = 100000 * time.Hour
)

// beyondHTTPRoute lists what a valid route asks for that an HTTPRoute cannot express.
func beyondHTTPRoute(route Route) field.ErrorList {
	var errs field.ErrorList
	if len(route.Hosts) > httpRouteMaxItems {
		errs = append(errs, tooManyForHTTPRoute(field.NewPath("hosts"), len(route.Hosts)))
	}
	for i, host := range route.Hosts {
		if isIP(canonicalName(host)) {
			errs = append(errs, field.Invalid(field.NewPath("hosts").Index(i), host, "an HTTPRoute cannot match an IP address"))
		}
	}
	needed := 0
	for i, rule := range route.Rules {
		at := field.NewPath("rules").Index(i)
		if needed++; rule.Prefix != "/" {
			needed++
		}
		if needed > httpRouteMaxItems {
			return append(errs, field.Forbidden(at,
				fmt.Sprintf("an HTTPRoute holds %d rules, and each prefix takes two, one of them for its redirect", httpRouteMaxItems)))
		}
		if rule.Prefix == "/" && rule.effectiveRewrite() != "" {
			errs = append(errs, field.Forbidden(at.Child("rewrite"), `an HTTPRoute has no portable way to replace the prefix "/"`))
		}
		if rule.Timeout >= httpRouteTimeoutBound {
			errs = append(errs, field.Invalid(at.Child("timeout"), rule.Timeout.String(), "an HTTPRoute takes less than "+httpRouteTimeoutBound.String()))
		}
		errs = append(errs, headersBeyondHTTPRoute(at.Child("headers"), rule.Headers.canonical())...)
	}
	return errs
}

func headersBeyondHTTPRoute(at *field.Path, headers Headers) field.ErrorList {
	errs := valuesBeyondHTTPRoute(at.Child("set"), headers.Set)
	errs = append(errs, valuesBeyondHTTPRoute(at.Child("add"), headers.Add)...)
	if len(headers.Remove) > httpRouteMaxItems {
		errs = append(errs, tooManyForHTTPRoute(at.Child("remove"), len(headers.Remove)))
	}
	names := slices.Concat(sortedKeys(headers.Set), sortedKeys(headers.Add), headers.Remove)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			errs = append(errs, field.Invalid(at, name, "an HTTPRoute allows one of set, add and remove for a header"))
		}
	}
	return errs
}

func valuesBeyondHTTPRoute(at *field.Path, values map[string]string) field.ErrorList {
	if len(values) > httpRouteMaxItems {
		return field.ErrorList{tooManyForHTTPRoute(at, len(values))}
	}
	var errs field.ErrorList
	for _, name := range sortedKeys(values) {
		switch value := values[name]; {
		case value == "" || len(value) > httpRouteMaxValueLength:
			errs = append(errs, field.Forbidden(at.Key(name), fmt.Sprintf("an HTTPRoute takes a value of 1 to %d bytes", httpRouteMaxValueLength)))
		case strings.Contains(value, "%"):
			errs = append(errs, field.Forbidden(at.Key(name), `an HTTPRoute has no spelling of "%" that means the same on every gateway`))
		}
	}
	return errs
}

func tooManyForHTTPRoute(at *field.Path, count int) *field.Error {
	return field.Forbidden(at, fmt.Sprintf("an HTTPRoute takes at most %d, not %d", httpRouteMaxItems, count))
}
