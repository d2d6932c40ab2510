package routing

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (r Rule) isRedirect() bool { return r.RedirectHost != "" || r.RedirectPath != "" }

func (r Rule) validateRedirect(at *field.Path) (errs field.ErrorList) {
	if r.RedirectHost != "" && (!isPreciseHost(canonicalName(r.RedirectHost)) || isIP(canonicalName(r.RedirectHost))) {
		errs = append(errs, field.Invalid(at.Child("redirectHost"), r.RedirectHost, "must be a DNS name without a port"))
	}
	if r.RedirectPath != "" {
		errs = append(errs, validatePath(at.Child("redirectPath"), r.RedirectPath)...)
	}
	for _, forwarding := range []struct {
		field string
		set   bool
	}{
		{"service", r.Service != ""}, {"port", r.Port != 0}, {"backends", len(r.Backends) > 0},
		{"rewrite", r.Rewrite != ""}, {"rewriteHost", r.RewriteHost != ""},
		{"headers", !r.Headers.empty()}, {"responseHeaders", !r.ResponseHeaders.empty()}, {"timeout", r.Timeout != 0},
	} {
		if forwarding.set {
			errs = append(errs, field.Forbidden(at.Child(forwarding.field), "a rule that redirects forwards nothing"))
		}
	}
	return errs
}

// addsSlash reports whether the rule's bare path is redirected to its prefix.
func (r Rule) addsSlash() bool { return r.hasBarePath() && !r.ForwardBarePath }

// needsSlashRedirect is false if another of the canonical rules adds the slash for every request. That is left to
// it only by a redirect, so that an upgrade rewrites no stored route.
func (r Rule) needsSlashRedirect(rules []Rule) bool {
	addsItForAll := func(other Rule) bool {
		return other.Prefix == r.Prefix && other.addsSlash() && other.matchedHeaders() == 0
	}
	leftToOther := r.isRedirect() && r.matchedHeaders() > 0 && slices.ContainsFunc(rules, addsItForAll)
	return r.addsSlash() && !leftToOther
}

// slashRedirect returns the rule that redirects a canonical rule's bare path.
func (r Rule) slashRedirect() Rule {
	return Rule{
		Prefix: withoutSlash(r.Prefix), Exact: true, RedirectPath: r.Prefix,
		MatchHeaders: r.MatchHeaders, MatchHeaderPrefixes: r.MatchHeaderPrefixes, MatchHeaderRegexes: r.MatchHeaderRegexes,
	}
}
