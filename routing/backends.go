package routing

import (
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The Gateway API's limits, which hold for both back ends.
const (
	maxBackends = 16
	maxWeight   = 1_000_000
)

var kindName = regexp.MustCompile(`^[a-zA-Z]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$`)

// Backends returns each back end that gets requests, once and without its weight. Kind is filled in,
// and Namespace is as given.
func (r Route) Backends() []Backend {
	var all []Backend
	for _, rule := range r.Rules {
		for _, backend := range rule.canonicalBackends("") {
			if backend.Weight = 0; !slices.Contains(all, backend) {
				all = append(all, backend)
			}
		}
	}
	return all
}

func (r Rule) validateBackends(rule *field.Path) (errs field.ErrorList) {
	switch at := rule.Child("backends"); {
	case len(r.Backends) == 0:
		return append(invalid(rule.Child("service"), r.Service, validation.IsDNS1123Label(r.Service)),
			invalid(rule.Child("port"), r.Port, validation.IsValidPortNum(int(r.Port)))...)
	case len(r.Backends) > maxBackends:
		return field.ErrorList{field.TooMany(at, len(r.Backends), maxBackends)}
	case r.Service != "" || r.Port != 0:
		errs = append(errs, field.Forbidden(at, "a rule takes either backends, or service and port"))
	case len(r.Backends) > 1 && !slices.ContainsFunc(r.Backends, func(b Backend) bool { return b.Weight != 0 }):
		errs = append(errs, field.Required(at.Index(0).Child("weight"), "one of several back ends needs a weight above 0"))
	}
	for i, backend := range r.Backends {
		errs = append(errs, backend.validate(rule.Child("backends").Index(i))...)
	}
	return errs
}

func (b Backend) validate(at *field.Path) field.ErrorList {
	errs := validateNamespace(at.Child("namespace"), b.Namespace)
	errs = append(errs, invalid(at.Child("weight"), b.Weight, validation.IsInRange(int(b.Weight), 0, maxWeight))...)
	if b.isService() || b.Port != 0 {
		errs = append(errs, invalid(at.Child("port"), b.Port, validation.IsValidPortNum(int(b.Port)))...)
	}
	if b.isService() {
		return append(errs, invalid(at.Child("name"), b.Name, validation.IsDNS1123Label(b.Name))...)
	}
	if b.Group == "" {
		// Or "service" would pass for another kind, and get none of the checks that a Service does.
		errs = append(errs, field.Required(at.Child("group"), `any kind but "Service" needs its API group`))
	} else {
		errs = append(errs, invalid(at.Child("group"), b.Group, validation.IsDNS1123Subdomain(b.Group))...)
	}
	if !kindName.MatchString(b.Kind) {
		errs = append(errs, field.Invalid(at.Child("kind"), b.Kind, "must be the name of a kind, such as InferencePool"))
	}
	return append(errs, invalid(at.Child("name"), b.Name, validation.IsDNS1123Subdomain(b.Name))...)
}

// validateNamespaceAndName checks a builder's namespace, which is the owner's, and the object's name that follows from it.
func (r Route) validateNamespaceAndName(namespace string, object metav1.ObjectMeta, namesBackendNamespaces bool) field.ErrorList {
	at := field.NewPath("namespace")
	errs := validateNamespace(at, namespace)
	if extra := len(object.Name) - validation.DNS1123SubdomainMaxLength; extra > 0 {
		errs = append(errs, field.Invalid(field.NewPath("name"), r.Name, fmt.Sprintf("is %d characters too long to follow the name of the owner's namespace", extra)))
	}
	if namesBackendNamespaces && namespace == "" && r.Namespace == "" && slices.ContainsFunc(r.Backends(), func(b Backend) bool { return b.Namespace == "" }) {
		errs = append(errs, field.Required(at, "neither the owner nor the route has a namespace in which to find its Services"))
	}
	return errs
}

func unsetSetting(name string) *field.Error {
	return field.Required(field.NewPath("settings", name), "start from routing.DefaultSettings")
}
