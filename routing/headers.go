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
	set, add := maps.Clone(h.Set), maps.Clone(h.Add)
	delete(set, authorizationHeader)
	delete(add, authorizationHeader)
	remove := sets.New(h.Remove...).Insert(authorizationHeader)
	// An added value would follow the visitor's, and Envoy skips an empty one instead of setting it.
	own := strings.Trim(h.Set[authorizationHeader]+","+h.Add[authorizationHeader], ",")
	if own != "" {
		set = labels.Merge(set, labels.Set{authorizationHeader: own})
		remove.Delete(authorizationHeader)
	}
	return Headers{Set: set, Add: add, Remove: sets.List(remove)}.canonical()
}

func (h Headers) validate(at *field.Path, settings Settings) field.ErrorList {
	protected := slices.Concat(protectedHeaders, settings.IdentityHeaders)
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

func validateMatchHeaders(at *field.Path, values map[string]string) field.ErrorList {
	if len(values) > maxMatchHeaders {
		return field.ErrorList{field.TooMany(at, len(values), maxMatchHeaders)}
	}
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
	same := func(other string) bool { return fold(other) == fold(name) }
	switch {
	case len(name) > maxHeaderNameLength:
		return field.TooLong(at, name, maxHeaderNameLength)
	case !httpguts.ValidHeaderFieldName(strings.TrimSpace(name)):
		return field.Invalid(at, name, "must be an HTTP header name")
	case slices.ContainsFunc(protected, same):
		return field.Forbidden(at, "a route cannot change the header "+canonicalName(name))
	}
	return nil
}
