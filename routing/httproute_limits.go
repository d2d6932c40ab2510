package routing

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// The limits of the HTTPRoute CRD.
const (
	httpRouteMaxItems       = 16 // rules, hostnames, and headers in one list
	httpRouteMaxMatches     = 128
	httpRouteMaxRuleMatches = 64
	httpRouteMaxValueLength = 4096
	httpRouteTimeoutBound   = 100000 * time.Hour
)

// unsupportedByHTTPRoute lists what a valid route asks for that an HTTPRoute, or the gateway, cannot express.
func (r Route) unsupportedByHTTPRoute(settings Settings) field.ErrorList {
	var errs field.ErrorList
	if len(r.Hosts) > httpRouteMaxItems {
		errs = append(errs, tooManyForHTTPRoute(field.NewPath("hosts"), len(r.Hosts)))
	}
	for i, host := range r.Hosts {
		if isIP(canonicalName(host)) {
			errs = append(errs, field.Invalid(field.NewPath("hosts").Index(i), host, "an HTTPRoute cannot match an IP address"))
		}
	}
	for i, gateway := range r.Gateways {
		if canonicalName(gateway) == meshGateway {
			errs = append(errs, field.Forbidden(field.NewPath("gateways").Index(i), "an HTTPRoute cannot serve the mesh by host name"))
		}
	}
	rules := field.NewPath("rules")
	if i := r.firstOverRuleLimit(settings); i >= 0 {
		return append(errs, field.Forbidden(rules.Index(i), fmt.Sprintf(
			"an HTTPRoute holds %d rules and %d matches; a prefix that redirects its bare path takes two rules, "+
				"and matches share one only if they have the same action and rewrite no prefix",
			httpRouteMaxItems, httpRouteMaxMatches)))
	}
	// Istio ranks an expression below every prefix, also those of other routes, and other gateways do not.
	meetsPrefix := func() bool { return r.sharesHost(settings) || slices.ContainsFunc(r.Rules, Rule.hasBarePath) }
	matches := r.canonicalMatches()
	for i, rule := range r.Rules {
		errs = append(errs, rule.unsupportedByHTTPRoute(rules.Index(i), settings)...)
		if rule.Regex != "" && rule.Prefix == "/" && meetsPrefix() {
			errs = append(errs, field.Forbidden(rules.Index(i).Child("regex"), regexBeyondHTTPRoute))
		}
		if other := longerRuleOutweighedBy(matches[i], matches); other >= 0 {
			errs = append(errs, field.Forbidden(rule.headerMatchField(rules.Index(i)),
				"with so many of them, some gateways rank this rule of an HTTPRoute above the longer path of "+rules.Index(other).String()))
		}
	}
	return errs
}

// longerRuleOutweighedBy returns -1 if there is none. Traefik ranks a match by the length of its path
// plus the number of its headers, where the Gateway API counts headers only between equal paths.
func longerRuleOutweighedBy(rule Rule, rules []Rule) int {
	if rule.matchedHeaders() == 0 || rule.Exact {
		return -1
	}
	amongRegexes := slices.ContainsFunc(rules, Rule.hasRegex)
	_, path := gatewayPath(rule, amongRegexes)
	return slices.IndexFunc(rules, func(other Rule) bool {
		_, otherPath := gatewayPath(other, amongRegexes)
		overlaps, longerBy := !other.Exact && path != "/" && strings.HasPrefix(other.Prefix, rule.Prefix), len(otherPath)-len(path)
		return overlaps && longerBy > 0 && rule.matchedHeaders()-other.matchedHeaders() > longerBy
	})
}

const regexBeyondHTTPRoute = `gateways rank an HTTPRoute's expression differently, so it needs a host of the route's own, on which every prefix is "/"; an exact path works anywhere`

// firstOverRuleLimit returns -1 if all rules fit.
func (r Route) firstOverRuleLimit(settings Settings) int {
	fit := func(count int) bool {
		return 2*count <= httpRouteMaxItems || fitsHTTPRoute(gatewayRules(Route{Rules: r.Rules[:count]}.canonicalRules("", settings), "", settings))
	}
	if fit(len(r.Rules)) {
		return -1
	}
	return sort.Search(len(r.Rules), func(i int) bool { return !fit(i + 1) })
}

func fitsHTTPRoute(rules []gatewayv1.HTTPRouteRule) bool {
	var matches int
	for _, rule := range rules {
		matches += len(rule.Matches)
	}
	return len(rules) <= httpRouteMaxItems && matches <= httpRouteMaxMatches
}

func (r Rule) unsupportedByHTTPRoute(at *field.Path, settings Settings) (errs field.ErrorList) {
	r = r.canonical("")
	if r.Regex != "" && r.Prefix != "/" {
		errs = append(errs, field.Forbidden(at.Child("regex"), regexBeyondHTTPRoute))
	}
	if r.Prefix == "/" && !r.Exact && r.Rewrite != "" {
		errs = append(errs, field.Forbidden(at.Child("rewrite"), `an HTTPRoute has no portable way to replace the prefix "/"`))
	}
	if r.Timeout >= httpRouteTimeoutBound {
		errs = append(errs, field.Invalid(at.Child("timeout"), r.Timeout.String(), "an HTTPRoute takes less than "+httpRouteTimeoutBound.String()))
	}
	for _, name := range sortedKeys(r.MatchHeaders) {
		if len(r.MatchHeaders[name]) > httpRouteMaxValueLength {
			errs = append(errs, field.TooLong(at.Child("matchHeaders").Key(name), "", httpRouteMaxValueLength))
		}
	}
	for _, name := range sortedKeys(r.MatchHeaderPrefixes) {
		if len(headerPrefixRegex(r.MatchHeaderPrefixes[name])) > httpRouteMaxValueLength {
			errs = append(errs, field.Forbidden(at.Child("matchHeaderPrefixes").Key(name),
				fmt.Sprintf("an HTTPRoute takes %d bytes, with the escapes and anchors that make it an expression", httpRouteMaxValueLength)))
		}
	}
	errs = append(errs, headersUnsupportedByHTTPRoute(at, "headers", r.Headers.under(settings))...)
	errs = append(errs, headersUnsupportedByHTTPRoute(at, "responseHeaders", r.ResponseHeaders)...)
	return append(errs, r.unsupportedByGateway(at, settings)...)
}

func headersUnsupportedByHTTPRoute(rule *field.Path, name string, headers Headers) field.ErrorList {
	if headers.empty() {
		return nil
	}
	at := rule.Child(name)
	errs := valuesUnsupportedByHTTPRoute(at.Child("set"), headers.Set)
	errs = append(errs, valuesUnsupportedByHTTPRoute(at.Child("add"), headers.Add)...)
	if len(headers.Remove) > httpRouteMaxItems {
		errs = append(errs, tooManyForHTTPRoute(at.Child("remove"), len(headers.Remove)))
	}
	names := slices.Concat(sortedKeys(headers.Set), sortedKeys(headers.Add), headers.Remove)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			errs = append(errs, field.Invalid(at, name, "an HTTPRoute allows one of set, add and remove for a header"))
		}
	}
	return errs
}

func valuesUnsupportedByHTTPRoute(at *field.Path, values map[string]string) field.ErrorList {
	if len(values) > httpRouteMaxItems {
		return field.ErrorList{tooManyForHTTPRoute(at, len(values))}
	}
	var errs field.ErrorList
	for _, name := range sortedKeys(values) {
		switch value := values[name]; {
		case value == "" || len(value) > httpRouteMaxValueLength:
			errs = append(errs, field.Forbidden(at.Key(name), fmt.Sprintf("an HTTPRoute takes a value of 1 to %d bytes", httpRouteMaxValueLength)))
		case strings.Contains(value, "%"):
			errs = append(errs, field.Forbidden(at.Key(name), `an HTTPRoute has no spelling of "%" that means the same on every gateway`))
		}
	}
	return errs
}

func tooManyForHTTPRoute(at *field.Path, count int) *field.Error {
	return field.Forbidden(at, fmt.Sprintf("an HTTPRoute takes at most %d, not %d", httpRouteMaxItems, count))
}
