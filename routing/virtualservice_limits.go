package routing

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Istio's API says that it ignores a match on a header of one of these names.
var headersThatIstioIgnores = []string{"uri", "scheme", "method", "authority"}

// unsupportedByVirtualService lists what a valid route asks for that a VirtualService cannot express.
func (r Route) unsupportedByVirtualService(settings Settings) (errs field.ErrorList) {
	for i, gateway := range r.Gateways {
		if _, name, found := strings.Cut(canonicalName(gateway), "/"); found && len(validation.IsDNS1123Label(name)) > 0 {
			errs = append(errs, field.Invalid(field.NewPath("gateways").Index(i), gateway, "a VirtualService takes a gateway's name of at most 63 characters, without dots"))
		}
	}
	for i, rule := range r.Rules {
		at := field.NewPath("rules").Index(i)
		errs = append(errs, rule.unsupportedByVirtualService(at)...)
		if rule.Prefix == "/" && !rule.Exact && (rule.Regex != "" || rule.matchedHeaders() > 0) && r.sharesHost(settings) {
			errs = append(errs, field.Forbidden(at.Child("prefix"),
				`Istio puts a VirtualService's "/" behind the other routes of a shared host only if it has no regex and matches no header`))
		}
	}
	return errs
}

func (r Rule) unsupportedByVirtualService(at *field.Path) (errs field.ErrorList) {
	for i, backend := range r.Backends {
		if !backend.isService() {
			errs = append(errs, field.Forbidden(at.Child("backends").Index(i).Child("kind"), "a VirtualService leads only to Services"))
		}
	}
	for _, matches := range r.headerMatches() {
		for _, name := range sortedKeys(matches.values) {
			if slices.Contains(headersThatIstioIgnores, canonicalName(name)) {
				errs = append(errs, field.Forbidden(at.Child(matches.field).Key(name), "a VirtualService cannot match a header of that name"))
			}
		}
	}
	return errs
}
