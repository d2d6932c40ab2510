package routing

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Gateways put an expression into configuration languages of their own, where these end a string.
var regexCharacters = regexp.MustCompile("^[^\\x00-\\x20\"`\\x7f-\\x{10ffff}]*$")

const regexCharactersCause = "may hold only ASCII, without spaces, double quotes and backquotes"

func (r Rule) hasRegex() bool { return r.Regex != "" }

// wholePathRegex is for a canonical rule. It is anchored, since some gateways search where others match.
func (r Rule) wholePathRegex() string {
	return "^" + regexp.QuoteMeta(strings.TrimSuffix(r.Prefix, "/")) + "(?:" + r.Regex + ")$"
}

// validateRegex makes sure that the expression cannot reach outside its prefix.
func (r Rule) validateRegex(at *field.Path) field.ErrorList {
	given := r.Regex
	r = r.canonicalMatch()
	whole := r.wholePathRegex()
	if len(whole) > maxPathLength {
		return field.ErrorList{field.TooLong(at, given, max(0, len(r.Regex)-len(whole)+maxPathLength))}
	}
	if !regexCharacters.MatchString(r.Regex) {
		return field.ErrorList{field.Invalid(at, given, regexCharactersCause)}
	}
	alone, err := syntax.Parse(r.Regex, syntax.Perl)
	if err == nil {
		_, err = regexp.Compile(whole)
	}
	if err != nil {
		return field.ErrorList{field.Invalid(at, given, err.Error())}
	}
	if !startsWithSlash(alone) {
		return field.ErrorList{field.Invalid(at, given, `it must start with "/", and so must each of its alternatives`)}
	}
	return nil
}

// wholeValueRegex anchors a header's expression, for the same reason as [Rule.wholePathRegex].
func wholeValueRegex(expression string) string { return "^(?:" + expression + ")$" }

func validateHeaderRegex(at *field.Path, expression string) field.ErrorList {
	whole := wholeValueRegex(expression)
	if len(whole) > httpRouteMaxValueLength {
		return field.ErrorList{field.TooLong(at, expression, httpRouteMaxValueLength-len(wholeValueRegex("")))}
	}
	if !regexCharacters.MatchString(expression) {
		return field.ErrorList{field.Invalid(at, expression, regexCharactersCause)}
	}
	// Only one that parses both alone and between the anchors stays between them.
	for _, text := range []string{expression, whole} {
		if _, err := syntax.Parse(text, syntax.Perl); err != nil {
			return field.ErrorList{field.Invalid(at, expression, err.Error())}
		}
	}
	return nil
}

// startsWithSlash is false if an anchor comes before the slash, since that could not match after a prefix.
func startsWithSlash(expression *syntax.Regexp) bool {
	switch expression.Op {
	case syntax.OpLiteral:
		return expression.Rune[0] == '/'
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return startsWithSlash(expression.Sub[0])
	case syntax.OpRepeat:
		return expression.Min > 0 && startsWithSlash(expression.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(expression.Sub, func(choice *syntax.Regexp) bool { return !startsWithSlash(choice) })
	}
	return false
}
