package routing

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
)

func parseFeatures(text string) (map[string]bool, error) {
	items, err := envflag.List(text)
	features := map[string]bool{}
	for _, item := range items {
		name, value, _ := strings.Cut(item, "=")
		if features[feature.Spelling(strings.TrimSpace(name))], err = envflag.Bool(strings.TrimSpace(value)); err != nil {
			return nil, errors.New("it takes Name=true or Name=false, comma-separated")
		}
	}
	return features, err
}

// beyondGateway lists what a valid route asks for that the gateway lacks. A timeout is not among
// that: the route works without it, and its publisher warns the owner.
func beyondGateway(route Route, settings Settings) field.ErrorList {
	var errs field.ErrorList
	for i, rule := range route.Rules {
		at, redirects := field.NewPath("rules").Index(i), rule.Prefix != "/"
		for _, need := range []struct {
			used           bool
			field, feature string
		}{
			{rule.effectiveRewrite() != "", "rewrite", feature.PathRewrite},
			{!rule.Headers.empty(), "headers", feature.RequestHeaderModifier},
			{redirects, "prefix", feature.PathRedirect},
			{redirects && settings.RedirectScheme != "", "prefix", feature.SchemeRedirect},
			{redirects && settings.RedirectPort != 0, "prefix", feature.PortRedirect},
			{strings.Contains(rule.Prefix, "*"), "prefix", feature.AsteriskInRedirect},
		} {
			if need.used && feature.Lacks(settings.GatewayFeatures, need.feature) {
				errs = append(errs, field.Forbidden(at.Child(need.field),
					fmt.Sprintf("it needs %s, which the gateway lacks according to K8S_GATEWAY_FEATURES or its GatewayClass", need.feature)))
			}
		}
	}
	return errs
}
