package routing

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxHeaders           = 64
	maxHeaderNameLength  = 256
	maxHeaderValueLength = 8192
)

// A route's headers apply after the gateway authenticates and before the workload authorizes, so a
// tenant who could set the identity would admit everyone who is logged in.
var protectedHeaders = []string{"kubeflow-userid", "kubeflow-groups", "host", "content-length", "transfer-encoding"}

func (h Headers) validate(at *field.Path, settings Settings) field.ErrorList {
	errs := validateHeaderValues(at.Child("set"), h.Set, settings)
	errs = append(errs, validateHeaderValues(at.Child("add"), h.Add, settings)...)
	if len(h.Remove) > maxHeaders {
		return append(errs, field.TooMany(at.Child("remove"), len(h.Remove), maxHeaders))
	}
	for i, name := range h.Remove {
		if err := validateHeaderName(at.Child("remove").Index(i), name, settings); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func validateHeaderValues(at *field.Path, values map[string]string, settings Settings) field.ErrorList {
	if len(values) > maxHeaders {
		return field.ErrorList{field.TooMany(at, len(values), maxHeaders)}
	}
	var errs field.ErrorList
	seen := sets.New[string]()
	for _, name := range sortedKeys(values) {
		at, value := at.Key(name[:min(len(name), maxHeaderNameLength)]), strings.TrimSpace(values[name])
		switch err := validateHeaderName(at, name, settings); {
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

func validateHeaderName(at *field.Path, name string, settings Settings) *field.Error {
	// Many servers read "_" in a header's name as "-".
	fold := func(name string) string { return strings.ReplaceAll(canonicalName(name), "_", "-") }
	same := func(protected string) bool { return fold(protected) == fold(name) }
	switch {
	case len(name) > maxHeaderNameLength:
		return field.TooLong(at, name, maxHeaderNameLength)
	case !httpguts.ValidHeaderFieldName(strings.TrimSpace(name)):
		return field.Invalid(at, name, "must be an HTTP header name")
	case slices.ContainsFunc(protectedHeaders, same) || slices.ContainsFunc(settings.IdentityHeaders, same):
		return field.Forbidden(at, "a route cannot change the header "+canonicalName(name))
	}
	return nil
}
