package authorino

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

// Requirement says when routes need Authorino.
type Requirement string

const (
	// Detect follows the DataScienceClusters, as [Required] reads them. Those of Open Data Hub 3 never
	// require it. An owner keeps its AuthConfig until they say Removed.
	Detect Requirement = "detect"
	// Always requires it, and reads no DataScienceCluster.
	Always Requirement = "always"
	// Never publishes routes without it, and removes their AuthConfigs.
	Never Requirement = "never"
)

// Settings are the operator's choices for every AuthConfig. Start from [DefaultSettings].
type Settings struct {
	// Labels go on each AuthConfig, and must match the Authorino instance's selector. Default
	// security.opendatahub.io/authorization-group=default.
	Labels labels.Set
	// Audiences are those that a caller's token may be for. Default, which is also what empty means, the
	// API server's token issuer and https://kubernetes.default.svc.
	Audiences []string
	// Providers are the names that Authorino may have among Istio's extensionProviders. Default, which is
	// also what empty means, authorino and Open Data Hub's two.
	Providers []string
	// AssumeEnforced is the operator's word that Authorino is asked, where the publisher cannot tell. It
	// does not overrule evidence that nothing asks. Default false.
	AssumeEnforced bool
	// ForwardToken lets the caller's token reach the server, which can then act as the caller. Default false.
	ForwardToken bool
	// Require says when routes need Authorino. Default [Detect], which is also what empty means.
	Require Requirement
}

// DefaultSettings returns the settings that fit Open Data Hub.
func DefaultSettings() Settings {
	return Settings{
		Labels:    labels.Set{"security.opendatahub.io/authorization-group": "default"},
		Providers: []string{"authorino", "opendatahub-auth-provider", "redhat-ods-applications-auth-provider"},
		Require:   Detect,
	}
}

// BindFlags reads the environment into s, and defines a flag for each setting that overrides it.
// The error names each variable that cannot be parsed. Call [Settings.Validate] after parsing flags.
func (s *Settings) BindFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &s.Labels, parseLabels, "authorino-label", "Labels of each AuthConfig as key=value, comma-separated.", "AUTHORINO_LABEL"),
		envflag.Var(flags, &s.Audiences, lists.Split, "auth-audience", "Audiences that a caller's token may be for, comma-separated. Empty means the API server's own.", "AUTH_AUDIENCE"),
		envflag.Var(flags, &s.Providers, lists.Split, "authorino-provider", "Names of Authorino among Istio's extensionProviders, comma-separated.", "AUTHORINO_PROVIDER"),
		envflag.Var(flags, &s.AssumeEnforced, envflag.Bool, "authorino-assume-enforced", "Publish where it cannot be read whether a proxy asks Authorino.", "AUTHORINO_ASSUME_ENFORCED"),
		envflag.Var(flags, &s.ForwardToken, envflag.Bool, "authorino-forward-token", "Let the caller's token reach the server.", "AUTHORINO_FORWARD_TOKEN"),
		envflag.Var(flags, &s.Require, func(text string) (Requirement, error) { return Requirement(strings.ToLower(text)), nil },
			"authorino-required", "When routes need Authorino: always, never, or detect from the DataScienceClusters.", "AUTHORINO_REQUIRED"),
	)
}

func parseLabels(text string) (labels.Set, error) {
	parsed, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		return nil, fmt.Errorf("it takes labels as key=value, comma-separated: %w", err)
	}
	return parsed, nil
}

// Validate returns an error that names each bad setting and what it takes, or nil.
func (s Settings) Validate() error {
	errs := metavalidation.ValidateLabels(s.Labels, field.NewPath("AUTHORINO_LABEL"))
	if slices.Contains(s.Audiences, "") {
		errs = append(errs, field.Required(field.NewPath("AUTH_AUDIENCE"), "it takes no empty audience"))
	}
	if choices := []Requirement{Always, Never, Detect}; s.Require != "" && !slices.Contains(choices, s.Require) {
		errs = append(errs, field.NotSupported(field.NewPath("AUTHORINO_REQUIRED"), s.Require, choices))
	}
	return errs.ToAggregate()
}
