package routing

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Gateways put an expression into configuration languages of their own, where these end a string.
var regexCharacters = regexp.MustCompile("^[^\\x00-\\x20\"`\\x7f-\\x{10ffff}]*$")

// wholePathRegex is for a canonical rule. It is anchored, since some gateways search where others match.
func (r Rule) wholePathRegex() string {
	return "^" + regexp.QuoteMeta(strings.TrimSuffix(r.Prefix, "/")) + "(?:" + r.Regex + ")$"
}

// validateRegex makes sure that the expression cannot reach outside its prefix.
func (r Rule) validateRegex(at *field.Path) field.ErrorList {
	given := r.Regex
	r = r.canonical("")
	whole := r.wholePathRegex()
	if len(whole) > maxPathLength {
		return field.ErrorList{field.TooLong(at, given, max(0, len(r.Regex)-len(whole)+maxPathLength))}
	}
	if !regexCharacters.MatchString(r.Regex) {
		return field.ErrorList{field.Invalid(at, given, "may hold only ASCII, without spaces, double quotes and backquotes")}
	}
	alone, err := regexp.Compile(r.Regex)
	if err == nil {
		_, err = regexp.Compile(whole)
	}
	if err != nil {
		return field.ErrorList{field.Invalid(at, given, err.Error())}
	}
	if start, _ := alone.LiteralPrefix(); !strings.HasPrefix(start, "/") {
		return field.ErrorList{field.Invalid(at, given, `each path that it matches must start with "/"`)}
	}
	return nil
}
