package admission

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/lists"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const maxReported = 50

// check decides whether a finding is an error or a warning.
type check string

const (
	refuse check = "refuse"
	warn   check = "warn"

	// These refuse what Kubeflow's controller admits, so the operator can turn each into a warning.
	checkPodMetadata     check = "pod-metadata"
	checkMountPaths      check = "mount-paths"
	checkFilterRules     check = "filter-rules"
	checkTerminatingKind check = "terminating-kind"
	checkClusterRoles    check = "cluster-roles"
	checkRoutes          check = "routes"
)

var optionalChecks = warnOnlyChecks{checkPodMetadata, checkMountPaths, checkFilterRules, checkTerminatingKind, checkClusterRoles, checkRoutes}

// warnOnlyChecks lists checks that only warn.
type warnOnlyChecks []check

func parseWarnOnlyChecks(text string) (warnOnlyChecks, error) {
	names, err := lists.Split(strings.ToLower(text))
	var checks warnOnlyChecks
	for _, name := range names {
		if !slices.Contains(optionalChecks, check(name)) {
			return nil, fmt.Errorf("it takes some of %s", optionalChecks)
		}
		checks = append(checks, check(name))
	}
	return checks, err
}

func (r warnOnlyChecks) String() string {
	names := make([]string, len(r))
	for i, name := range r {
		names[i] = string(name)
	}
	return strings.Join(names, ",")
}

type finding struct {
	check check
	err   *field.Error
}

type findings []finding

func (f *findings) add(check check, errs ...*field.Error) {
	for _, err := range errs {
		*f = append(*f, finding{check, err})
	}
}

// notIn drops the findings that the stored object had already. A finding's text must therefore quote the
// value at fault, and its path should name a list's item by key, not by position.
func (f findings) notIn(before findings) findings {
	known := sets.New[string]()
	for _, old := range before {
		known.Insert(old.err.Error())
	}
	return slices.DeleteFunc(f, func(found finding) bool { return known.Has(found.err.Error()) })
}

// toResponse gives the violations together as one 422, of bounded size.
func (f findings) toResponse(kind, name string, warnOnly warnOnlyChecks) (admission.Warnings, error) {
	var warnings admission.Warnings
	var errs field.ErrorList
	for _, found := range f {
		err := *found.err
		err.Field, err.Detail = events.Truncate(err.Field), events.Truncate(err.Detail)
		if text, isText := err.BadValue.(string); isText {
			err.BadValue = events.Truncate(text)
		}
		if found.check == warn || slices.Contains(warnOnly, found.check) {
			warnings = append(warnings, err.Field+": "+strings.Join(strings.Fields(err.Detail), " "))
		} else {
			errs = append(errs, &err)
		}
	}
	if warnings = warnings[:min(len(warnings), maxReported)]; len(errs) == 0 {
		return warnings, nil
	}
	return warnings, apierrors.NewInvalid(v1beta1.GroupVersion.WithKind(kind).GroupKind(), name, errs[:min(len(errs), maxReported)])
}
