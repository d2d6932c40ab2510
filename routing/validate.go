package routing

import (
	"regexp"
	"slices"
	"strings"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxRules = 64
	maxHosts = 64
	// The Gateway API's limit on a path, which counts the final slash.
	maxPathLength = 1024
)

// Escapes are left out because some gateways match a path before decoding it and others after.
var pathCharacters = regexp.MustCompile(`^[-A-Za-z0-9/._~!$&'()*+,;=:@]*$`)

// Validate returns what is wrong with the route on any back end, with field paths, or nil. A
// builder may still refuse a valid route that its own back end cannot express.
func (r Route) Validate(settings Settings) error {
	return r.validate(settings).ToAggregate()
}

// Check is [Route.Validate], and also returns what a back end that is on cannot express. A route
// that passes can be published.
func (r Route) Check(settings Settings) error {
	errs := r.validate(settings)
	if len(errs) == 0 && settings.UseGatewayAPI {
		errs = append(beyondHTTPRoute(r), beyondGateway(r, settings)...)
	}
	return errs.ToAggregate()
}

func (r Route) validate(settings Settings) field.ErrorList {
	errs := invalid(field.NewPath("name"), r.Name, validation.IsDNS1123Subdomain(r.Name))
	errs = append(errs, metavalidation.ValidateLabels(r.Labels, field.NewPath("labels"))...)
	errs = append(errs, apivalidation.ValidateAnnotations(r.Annotations, field.NewPath("annotations"))...)
	errs = append(errs, validateOwnHosts(r.Hosts)...)

	rules := field.NewPath("rules")
	if len(r.Rules) == 0 {
		return append(errs, field.Required(rules, "a route needs at least one rule"))
	}
	if len(r.Rules) > maxRules {
		return append(errs, field.TooMany(rules, len(r.Rules), maxRules))
	}
	prefixes := sets.New[string]()
	for i, rule := range r.Rules {
		errs = append(errs, rule.validate(rules.Index(i), settings)...)
		prefix := rules.Index(i).Child("prefix")
		if prefixes.Has(withSlash(rule.Prefix)) {
			errs = append(errs, field.Duplicate(prefix, rule.Prefix))
		}
		prefixes.Insert(withSlash(rule.Prefix))
		if rule.Prefix == "/" && r.sharesHost(settings) {
			errs = append(errs, field.Forbidden(prefix, `only a route with hosts of its own may take "/"`))
		}
	}
	return errs
}

func (r Rule) validate(at *field.Path, settings Settings) field.ErrorList {
	errs := validatePath(at.Child("prefix"), r.Prefix)
	if r.Rewrite != "" {
		errs = append(errs, validatePath(at.Child("rewrite"), r.Rewrite)...)
	}
	errs = append(errs, invalid(at.Child("service"), r.Service, validation.IsDNS1123Label(r.Service))...)
	errs = append(errs, invalid(at.Child("port"), r.Port, validation.IsValidPortNum(int(r.Port)))...)
	if r.Timeout < 0 || r.Timeout%time.Millisecond != 0 {
		errs = append(errs, field.Invalid(at.Child("timeout"), r.Timeout.String(), "must be a whole number of milliseconds, and not negative"))
	}
	return append(errs, r.Headers.validate(at.Child("headers"), settings)...)
}

func validatePath(at *field.Path, path string) field.ErrorList {
	if len(withSlash(path)) > maxPathLength {
		return field.ErrorList{field.TooLong(at, path, maxPathLength-1)}
	}
	var cause string
	switch segments := strings.Split(path, "/"); {
	case !strings.HasPrefix(path, "/"):
		cause = `must start with "/"`
	case !pathCharacters.MatchString(path):
		cause = "may hold only letters, digits and /-._~!$&'()*+,;=:@"
	case strings.Contains(path, "//") || slices.Contains(segments, ".") || slices.Contains(segments, ".."):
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
