package routing

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

func parseFeatures(text string) (map[string]bool, error) {
	items, err := lists.Split(text)
	features := map[string]bool{}
	for _, item := range items {
		name, value, _ := strings.Cut(item, "=")
		if features[feature.Spelling(strings.TrimSpace(name))], err = envflag.Bool(strings.TrimSpace(value)); err != nil {
			return nil, errors.New("it takes Name=true or Name=false, comma-separated")
		}
	}
	return features, err
}

// unsupportedByGateway lists the features of a canonical rule that the gateway lacks. It leaves out a
// timeout and the redirect of a bare path: the route works without them, and the publisher warns the owner.
func (r Rule) unsupportedByGateway(at *field.Path, settings Settings) (errs field.ErrorList) {
	redirectField := "redirectPath"
	if r.RedirectPath == "" {
		redirectField = "redirectHost"
	}
	for _, need := range []struct {
		used           bool
		field, feature string
	}{
		{r.Rewrite != "", "rewrite", feature.PathRewrite},
		{r.RewriteHost != "", "rewriteHost", feature.HostRewrite},
		{!r.Headers.empty(), "headers", feature.RequestHeaderModifier},
		{r.Headers.empty() && settings.RemoveAuthorization && !r.isRedirect(), "headers (ROUTE_REMOVE_AUTHORIZATION)", feature.RequestHeaderModifier},
		{!r.ResponseHeaders.empty(), "responseHeaders", feature.ResponseHeaderModification},
		{len(r.MatchHeaderPrefixes) > 0, "matchHeaderPrefixes", feature.HeaderRegex},
		{len(r.MatchHeaderRegexes) > 0, "matchHeaderRegexes", feature.HeaderRegex},
		{r.RedirectPath != "", redirectField, feature.PathRedirect},
		{strings.Contains(r.RedirectPath, "*"), redirectField, feature.AsteriskInRedirect},
		{r.isRedirect() && settings.RedirectScheme != "", redirectField, feature.SchemeRedirect},
		{r.isRedirect() && settings.RedirectPort != 0, redirectField, feature.PortRedirect},
	} {
		if need.used && feature.Lacks(settings.GatewayFeatures, need.feature) {
			errs = append(errs, field.Forbidden(at.Child(need.field),
				fmt.Sprintf("it needs %s, which the gateway lacks according to K8S_GATEWAY_FEATURES or its GatewayClass", need.feature)))
		}
	}
	return errs
}

// gatewayCanRedirect reports whether the gateway has all that the redirect of the rule's bare path needs.
func gatewayCanRedirect(rule Rule, settings Settings) bool {
	has := func(name string) bool { return !feature.Lacks(settings.GatewayFeatures, name) }
	return has(feature.PathRedirect) &&
		(settings.RedirectScheme == "" || has(feature.SchemeRedirect)) &&
		(settings.RedirectPort == 0 || has(feature.PortRedirect)) &&
		(!strings.Contains(rule.Prefix, "*") || has(feature.AsteriskInRedirect))
}
