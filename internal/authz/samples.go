package authz

import (
	"slices"
	"strings"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
)

// Any stands in a sample for text that no policy names.
const Any = "(any)"

// Patterns returns what the policies compare an attribute with. It takes the values to begin with start, and cuts that off.
func Patterns(policies []*securityv1.AuthorizationPolicy, attribute, start string) (patterns []string) {
	for _, policy := range policies {
		for _, rule := range policy.Spec.GetRules() {
			from, to, when := conditionsOf(rule)
			for _, c := range slices.Concat(slices.Concat(from...), slices.Concat(to...), when) {
				if c.attribute != attribute {
					continue
				}
				for _, pattern := range slices.Concat(c.values, c.notValues) {
					if rest, fits := strings.CutPrefix(fillTemplate(pattern, start), start); fits || strings.HasPrefix(pattern, "*") {
						patterns = append(patterns, rest)
					}
				}
			}
		}
	}
	return patterns
}

// fillTemplate turns a path such as /a/{*}/{**} into one that it matches, with the segments of start where it can.
func fillTemplate(pattern, start string) string {
	segments, given := strings.Split(pattern, "/"), strings.Split(start, "/")
	for i, segment := range segments {
		switch {
		case segment != "{*}" && segment != "{**}":
		case i >= len(given)-1:
			segments[i] = Any
		case segment == "{*}":
			segments[i] = given[i]
		default:
			segments[i] = strings.Join(given[i:], "/") + Any
		}
	}
	return strings.Join(segments, "/")
}

// Samples returns the values that the patterns name, and one of each sort among all others. Those differ only in
// the longest prefix and the longest suffix that they match.
func Samples(patterns []string) (named, others []string) {
	prefixes, suffixes := []string{""}, []string{""}
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		switch {
		case pattern == "*":
		case strings.HasPrefix(pattern, "*"):
			suffixes = append(suffixes, pattern[1:])
		case strings.HasSuffix(pattern, "*"):
			prefixes = append(prefixes, pattern[:len(pattern)-1])
		default:
			named = append(named, pattern)
		}
	}
	for _, prefix := range prefixes {
		for _, suffix := range suffixes {
			others = append(others, prefix+Any+suffix)
		}
	}
	return named, others
}
