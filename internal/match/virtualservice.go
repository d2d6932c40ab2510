package match

import (
	"cmp"
	"regexp"
	"strings"

	istioapi "istio.io/api/networking/v1"
)

var captureGroup = regexp.MustCompile(`\\(\d)`)

// VirtualService returns the first rule that matches. The caller checks hosts and gateways.
func VirtualService(service *istioapi.VirtualService, in Request) (Rule, bool) {
	for i, rule := range service.GetHttp() {
		matches := rule.GetMatch()
		if len(matches) == 0 {
			matches = []*istioapi.HTTPMatchRequest{{}}
		}
		for _, match := range matches {
			if !istioMatches(match, in) {
				continue
			}
			kind, matched := istioMatched(match.GetUri(), in.Path)
			conditions := len(match.GetHeaders()) + len(match.GetWithoutHeaders()) + len(match.GetQueryParams())
			found := Rule{
				Index: i, Rank: []int{kind, len(matched), 0, conditions}, Assumed: istioAssumed(match),
				Host: cmp.Or(rule.GetRewrite().GetAuthority(), in.Host), Path: cmp.Or(rule.GetRewrite().GetUri(), matched) + in.Path[len(matched):],
			}
			found.CatchAll = (kind == byPrefix && matched == "/" || match.GetUri().GetRegex() == ".*") &&
				conditions == 0 && match.GetMethod() == nil && match.GetAuthority() == nil && match.GetScheme() == nil
			if how := rule.GetRewrite().GetUriRegexRewrite(); how != nil {
				template := captureGroup.ReplaceAllString(strings.ReplaceAll(how.GetRewrite(), "$", "$$"), "$${$1}")
				found.Path = compile(how.GetMatch()).ReplaceAllString(in.Path, template)
			}
			return found, true
		}
	}
	return Rule{}, false
}

// istioMatched returns the part of the path that a rewrite replaces.
func istioMatched(uri *istioapi.StringMatch, path string) (kind int, matched string) {
	switch {
	case uri.GetExact() != "":
		return byExactPath, path
	case uri.GetRegex() != "":
		return byExpression, path
	}
	return byPrefix, path[:min(len(path), max(1, len(uri.GetPrefix())))]
}

func istioMatches(match *istioapi.HTTPMatchRequest, in Request) bool {
	for name, want := range match.GetHeaders() {
		if !isClaim(name) && !anyString(want, in.Header.Values(name)) {
			return false
		}
	}
	for name, unwanted := range match.GetWithoutHeaders() {
		if !isClaim(name) && anyString(unwanted, in.Header.Values(name)) {
			return false
		}
	}
	for name, want := range match.GetQueryParams() {
		if !anyString(want, in.Query[name]) {
			return false
		}
	}
	return matchesString(match.GetUri(), in.Path, match.GetIgnoreUriCase()) &&
		matchesString(match.GetMethod(), in.Method, false) && matchesString(match.GetAuthority(), in.Host, false)
}

func istioAssumed(match *istioapi.HTTPMatchRequest) string {
	for name := range match.GetHeaders() {
		if isClaim(name) {
			return "a claim of the user's token"
		}
	}
	if match.GetPort() != 0 || match.GetScheme() != nil || len(match.GetGateways())+len(match.GetSourceLabels()) > 0 || match.GetSourceNamespace() != "" {
		return "the port, scheme, gateway or source"
	}
	return ""
}

func isClaim(header string) bool { return strings.HasPrefix(header, "@") }

func anyString(want *istioapi.StringMatch, values []string) bool {
	return len(values) > 0 && matchesString(want, values[0], false)
}

func matchesString(want *istioapi.StringMatch, text string, ignoreCase bool) bool {
	fold := func(text string) string {
		if ignoreCase {
			return strings.ToLower(text)
		}
		return text
	}
	switch how := want.GetMatchType().(type) {
	case *istioapi.StringMatch_Exact:
		return fold(text) == fold(how.Exact)
	case *istioapi.StringMatch_Prefix:
		return strings.HasPrefix(fold(text), fold(how.Prefix))
	case *istioapi.StringMatch_Regex:
		return Whole(how.Regex, text)
	}
	return true
}
