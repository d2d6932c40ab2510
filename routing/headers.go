package routing

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxHeaders           = 64
	maxMatchHeaders      = 16
	maxHeaderNameLength  = 256
	maxHeaderValueLength = 8192
)

// A route's headers apply after the gateway authenticates and before the workload authorizes, so a
// tenant who could set the identity would admit everyone who is logged in.
var protectedHeaders = []string{"kubeflow-userid", "kubeflow-groups", "host", "content-length", "transfer-encoding"}

const authorizationHeader = "authorization"

// under returns canonical headers with the change that the settings make to every rule. It leaves one
// action for that header, which is all that an HTTPRoute allows.
func (h Headers) under(settings Settings) Headers {
	if !settings.RemoveAuthorization {
		return h
	}
	// An added value would follow the visitor's, and Envoy skips an empty one instead of setting it.
	own := strings.Trim(h.Set[authorizationHeader]+","+h.Add[authorizationHeader], ",")
	h = Headers{Set: maps.Clone(h.Set), Add: maps.Clone(h.Add), Remove: slices.Clone(h.Remove)}
	delete(h.Set, authorizationHeader)
	delete(h.Add, authorizationHeader)
	h.Remove = slices.DeleteFunc(h.Remove, func(name string) bool { return name == authorizationHeader })
	if own != "" {
		h.Set = labels.Merge(h.Set, labels.Set{authorizationHeader: own})
		return h
	}
	h.Remove = append(h.Remove, authorizationHeader)
	slices.Sort(h.Remove)
	return h
}

func (h Headers) validate(rule *field.Path, name string, settings Settings) field.ErrorList {
	if h.empty() {
		return nil
	}
	at, protected := rule.Child(name), slices.Concat(protectedHeaders, settings.IdentityHeaders)
	errs := validateHeaderValues(at.Child("set"), h.Set, protected)
	errs = append(errs, validateHeaderValues(at.Child("add"), h.Add, protected)...)
	if len(h.Remove) > maxHeaders {
		return append(errs, field.TooMany(at.Child("remove"), len(h.Remove), maxHeaders))
	}
	for i, name := range h.Remove {
		if err := validateHeaderName(at.Child("remove").Index(i), name, protected); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func (r Rule) validateHeaderMatches(rule *field.Path) field.ErrorList {
	if r.matchedHeaders() == 0 {
		return nil
	}
	if r.matchedHeaders() > maxMatchHeaders {
		return field.ErrorList{field.TooMany(r.headerMatchField(rule), r.matchedHeaders(), maxMatchHeaders)}
	}
	var errs field.ErrorList
	for _, matches := range r.headerMatches() {
		errs = append(errs, validateMatchHeaders(rule.Child(matches.field), matches.values)...)
	}
	if len(errs) > 0 {
		return errs
	}
	fieldOf := map[string]string{}
	for _, matches := range r.headerMatches() {
		for _, name := range sortedKeys(matches.values) {
			if earlier, twice := fieldOf[canonicalName(name)]; twice {
				errs = append(errs, field.Forbidden(rule.Child(matches.field).Key(name), earlier+" has this header too"))
			}
			fieldOf[canonicalName(name)] = matches.field
		}
	}
	for _, name := range sortedKeys(r.MatchHeaderRegexes) {
		errs = append(errs, validateHeaderRegex(rule.Child("matchHeaderRegexes").Key(name), strings.TrimSpace(r.MatchHeaderRegexes[name]))...)
	}
	return errs
}

// headerMatches is one of a rule's fields that match headers.
type headerMatches struct {
	field  string
	values map[string]string
}

func (r Rule) headerMatches() [3]headerMatches {
	return [...]headerMatches{{"matchHeaders", r.MatchHeaders}, {"matchHeaderPrefixes", r.MatchHeaderPrefixes}, {"matchHeaderRegexes", r.MatchHeaderRegexes}}
}

// headerMatchField names the field for an error about all of the rule's header matches.
func (r Rule) headerMatchField(rule *field.Path) *field.Path {
	for _, matches := range r.headerMatches() {
		if len(matches.values) > 0 {
			return rule.Child(matches.field)
		}
	}
	return rule
}

func validateMatchHeaders(at *field.Path, values map[string]string) field.ErrorList {
	errs := validateHeaderValues(at, values, nil)
	for _, name := range sortedKeys(values) {
		if canonicalName(name) == "host" {
			errs = append(errs, field.Forbidden(at.Key(name), "a route matches the host by its hosts"))
		} else if strings.TrimSpace(values[name]) == "" && len(name) <= maxHeaderNameLength {
			errs = append(errs, field.Required(at.Key(name), "Istio would take an empty value for any value"))
		}
	}
	return errs
}

func validateHeaderValues(at *field.Path, values map[string]string, protected []string) field.ErrorList {
	if len(values) > maxHeaders {
		return field.ErrorList{field.TooMany(at, len(values), maxHeaders)}
	}
	var errs field.ErrorList
	seen := sets.New[string]()
	for _, name := range sortedKeys(values) {
		at, value := at.Key(name[:min(len(name), maxHeaderNameLength)]), strings.TrimSpace(values[name])
		switch err := validateHeaderName(at, name, protected); {
		case err != nil:
			errs = append(errs, err)
		case seen.Has(canonicalName(name)):
			errs = append(errs, field.Duplicate(at, name))
		case len(value) > maxHeaderValueLength:
			errs = append(errs, field.TooLong(at, value, maxHeaderValueLength))
		case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
			errs = append(errs, field.Invalid(at, field.OmitValueType{}, "must be UTF-8 text without control characters"))
		}
		seen.Insert(canonicalName(name))
	}
	return errs
}

func validateHeaderName(at *field.Path, name string, protected []string) *field.Error {
	// Many servers read "_" in a header's name as "-".
	fold := func(name string) string { return strings.ReplaceAll(canonicalName(name), "_", "-") }
	if len(name) > maxHeaderNameLength {
		return field.TooLong(at, name, maxHeaderNameLength)
	}
	folded := fold(name)
	switch {
	case !httpguts.ValidHeaderFieldName(strings.TrimSpace(name)):
		return field.Invalid(at, name, "must be an HTTP header name")
	case slices.ContainsFunc(protected, func(other string) bool { return fold(other) == folded }):
		return field.Forbidden(at, "a route cannot change the header "+canonicalName(name))
	}
	return nil
}
