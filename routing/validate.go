package routing

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxRules    = 256
	maxHosts    = 64
	maxGateways = 16
	// The Gateway API's limit on a path, which counts the final slash.
	maxPathLength = 1024
)

// Escapes are left out because some gateways match a path before decoding it and others after.
const pathCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/-._~!$&'()*+,;=:@"

// Validate returns what is wrong with the route on any back end, with field paths, or nil. A
// builder may still refuse a valid route that its own back end cannot express.
func (r Route) Validate(settings Settings) error {
	return r.validate(settings).ToAggregate()
}

// Check is [Route.Validate], and also returns what a back end that is on cannot express. A route
// that passes can be published.
func (r Route) Check(settings Settings) error {
	errs := r.validate(settings)
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	if settings.UseIstio {
		errs = r.unsupportedByVirtualService(settings)
	}
	if settings.UseGatewayAPI {
		errs = append(errs, r.unsupportedByHTTPRoute(settings)...)
	}
	return errs.ToAggregate()
}

// Check is [Route.Check] for one rule, with field paths that start at the rule. It is for input that
// becomes part of a route later, so the Service and Port may be missing, and no host is known.
func (r Rule) Check(settings Settings) error {
	if len(r.Backends) == 0 && !r.isRedirect() {
		r.Service, r.Port = cmp.Or(r.Service, "unknown"), cmp.Or(r.Port, 1)
	}
	errs := r.validate(nil, settings)
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	if settings.UseIstio {
		errs = r.unsupportedByVirtualService(nil)
	}
	if settings.UseGatewayAPI {
		errs = append(errs, r.unsupportedByHTTPRoute(nil, settings)...)
	}
	return errs.ToAggregate()
}

func (r Route) validate(settings Settings) field.ErrorList {
	errs := invalid(field.NewPath("name"), r.Name, validation.IsDNS1123Subdomain(r.Name))
	errs = append(errs, validateNamespace(field.NewPath("namespace"), r.Namespace)...)
	errs = append(errs, metavalidation.ValidateLabels(r.Labels, field.NewPath("labels"))...)
	errs = append(errs, apivalidation.ValidateAnnotations(r.Annotations, field.NewPath("annotations"))...)
	errs = append(errs, validateOwnHosts(r.Hosts)...)
	errs = append(errs, r.validateGateways()...)

	rules := field.NewPath("rules")
	if len(r.Rules) == 0 {
		return append(errs, field.Required(rules, "a route needs at least one rule"))
	}
	if len(r.Rules) > maxRules {
		return append(errs, field.TooMany(rules, len(r.Rules), maxRules))
	}
	for i, rule := range r.Rules {
		errs = append(errs, rule.validate(rules.Index(i), settings)...)
		if rule.Prefix == "/" && !r.CatchAll && r.sharesHost(settings) {
			errs = append(errs, field.Forbidden(rules.Index(i).Child("prefix"), `only a route with hosts of its own may take "/", unless it sets catchAll`))
		}
	}
	return append(errs, r.validateRuleConflicts(rules)...)
}

func (r Route) validateGateways() (errs field.ErrorList) {
	at := field.NewPath("gateways")
	if len(r.Gateways) > maxGateways {
		return field.ErrorList{field.TooMany(at, len(r.Gateways), maxGateways)}
	}
	for i, gateway := range r.Gateways {
		switch namespace, name, _ := strings.Cut(canonicalName(gateway), "/"); {
		case canonicalName(gateway) != meshGateway:
			if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
				errs = append(errs, field.Invalid(at.Index(i), gateway, `must be namespace/name, or "mesh"`))
			}
		case len(r.Hosts) == 0:
			errs = append(errs, field.Forbidden(at.Index(i), `only a route with hosts of its own may use "mesh"`))
		}
	}
	return errs
}

// validateRuleConflicts finds a rule that could never win, and a bare path that is both redirected and
// forwarded, where the two back ends would pick different rules.
func (r Route) validateRuleConflicts(at *field.Path) (errs field.ErrorList) {
	if len(r.Rules) == 1 {
		return nil
	}
	rules := r.canonicalMatches()
	for i, rule := range rules {
		if slices.ContainsFunc(rules[:i], rule.hasSameMatch) {
			errs = append(errs, field.Duplicate(at.Index(i).Child("prefix"), r.Rules[i].Prefix))
		}
		if !rule.addsSlash() {
			continue
		}
		other := slices.IndexFunc(rules, func(other Rule) bool {
			return other.Exact && other.Prefix == withoutSlash(rule.Prefix) || other.ForwardBarePath && other.Prefix == rule.Prefix
		})
		if other >= 0 {
			errs = append(errs, field.Required(at.Index(i).Child("forwardBarePath"), at.Index(other).String()+" forwards the path that this rule would redirect"))
		}
	}
	return errs
}

func (r Rule) hasSameMatch(other Rule) bool {
	return r.Prefix == other.Prefix && r.Exact == other.Exact && r.Regex == other.Regex &&
		maps.Equal(r.MatchHeaders, other.MatchHeaders) && maps.Equal(r.MatchHeaderPrefixes, other.MatchHeaderPrefixes) &&
		maps.Equal(r.MatchHeaderRegexes, other.MatchHeaderRegexes)
}

func (r Rule) validate(at *field.Path, settings Settings) field.ErrorList {
	errs := validatePath(at.Child("prefix"), r.Prefix)
	if r.Regex != "" {
		errs = append(errs, r.validateRegex(at.Child("regex"))...)
	}
	if r.Exact && r.ForwardBarePath || r.Regex != "" && (r.Exact || r.ForwardBarePath) {
		errs = append(errs, field.Forbidden(at.Child("prefix"), "it takes only one of exact, regex and forwardBarePath"))
	}
	errs = append(errs, r.validateHeaderMatches(at)...)
	if r.isRedirect() {
		return append(errs, r.validateRedirect(at)...)
	}
	if r.Rewrite != "" {
		errs = append(errs, validatePath(at.Child("rewrite"), r.Rewrite)...)
	}
	if host := canonicalName(r.RewriteHost); host != "" && !isPreciseHost(host) {
		errs = append(errs, field.Invalid(at.Child("rewriteHost"), r.RewriteHost, "must be a DNS name without a port"))
	}
	errs = append(errs, r.validateBackends(at)...)
	if r.Timeout < 0 || r.Timeout%time.Millisecond != 0 {
		errs = append(errs, field.Invalid(at.Child("timeout"), r.Timeout.String(), "must be a whole number of milliseconds, and not negative"))
	}
	errs = append(errs, r.Headers.validate(at, "headers", settings)...)
	return append(errs, r.ResponseHeaders.validate(at, "responseHeaders", settings)...)
}

func validateNamespace(at *field.Path, namespace string) field.ErrorList {
	if namespace == "" {
		return nil
	}
	return invalid(at, namespace, validation.IsDNS1123Label(namespace))
}

func validatePath(at *field.Path, path string) field.ErrorList {
	if len(withSlash(path)) > maxPathLength {
		return field.ErrorList{field.TooLong(at, path, maxPathLength-1)}
	}
	var cause string
	switch closed := withSlash(path); {
	case !strings.HasPrefix(path, "/"):
		cause = `must start with "/"`
	case strings.TrimLeft(path, pathCharacters) != "":
		cause = "may hold only letters, digits and /-._~!$&'()*+,;=:@"
	case strings.Contains(path, "//") || strings.Contains(closed, "/./") || strings.Contains(closed, "/../"):
		cause = `must not have an empty, "." or ".." segment`
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(at, path, cause)}
}

func invalid(at *field.Path, value any, causes []string) field.ErrorList {
	var errs field.ErrorList
	for _, cause := range causes {
		errs = append(errs, field.Invalid(at, value, cause))
	}
	return errs
}
