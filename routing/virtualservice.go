package routing

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"
	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
)

// BuildVirtualService returns the route of an owner in the given namespace as a VirtualService, or an
// error that names each field at fault.
func BuildVirtualService(namespace string, route Route, settings Settings) (*istiov1.VirtualService, error) {
	if err := route.Validate(settings); err != nil {
		return nil, err
	}
	service := &istiov1.VirtualService{ObjectMeta: route.objectMeta(namespace, "")}
	service.Spec.Hosts = route.hosts(settings)
	if service.Spec.Gateways = route.ownGateways(); len(route.Gateways) == 0 {
		service.Spec.Gateways = slices.Clone(settings.IstioGateways)
	}
	errs := append(route.validateNamespaceAndName(namespace, service.ObjectMeta, true), route.unsupportedByVirtualService(settings)...)
	if len(service.Spec.Hosts) == 0 {
		errs = append(errs, unsetSetting("hosts"))
	}
	// Without gateways it is for the mesh, where Istio refuses "*".
	if len(service.Spec.Gateways) == 0 && slices.Contains(service.Spec.Hosts, anyHost) {
		errs = append(errs, unsetSetting("istioGateways"))
	}
	if settings.ClusterDomain == "" {
		errs = append(errs, unsetSetting("clusterDomain"))
	}
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	rules := route.canonicalRules(namespace, settings)
	for _, rule := range rules {
		service.Spec.Http = append(service.Spec.Http, istioRule(rule, settings))
		if rule.needsSlashRedirect(rules) {
			service.Spec.Http = append(service.Spec.Http, istioRule(rule.slashRedirect(), settings))
		} else if rule.hasBarePath() && rule.ForwardBarePath {
			service.Spec.Http = append(service.Spec.Http, istioRule(barePathOf(rule), settings))
		}
	}
	return service, nil
}

func istioRule(rule Rule, settings Settings) *istioapi.HTTPRoute {
	if rule.isRedirect() {
		return istioRedirect(rule, settings)
	}
	return istioForward(rule, settings)
}

// barePathOf returns the exact rule for the one path that a prefix with its slash leaves out.
func barePathOf(rule Rule) Rule {
	rule.Exact, rule.Prefix = true, withoutSlash(rule.Prefix)
	if rule.Rewrite != "" {
		rule.Rewrite = withoutSlash(rule.Rewrite)
	}
	return rule
}

// Istio matches and rewrites plain strings, so a prefix and its rewrite both keep their slash.
func istioForward(rule Rule, settings Settings) *istioapi.HTTPRoute {
	forward := &istioapi.HTTPRoute{Match: istioMatch(rule)}
	for _, backend := range rule.Backends {
		to := &istioapi.HTTPRouteDestination{Destination: &istioapi.Destination{
			Host: backend.Name + "." + backend.Namespace + ".svc." + settings.ClusterDomain,
			Port: &istioapi.PortSelector{Number: uint32(backend.Port)},
		}}
		if len(rule.Backends) > 1 {
			to.Weight = backend.Weight
		}
		forward.Route = append(forward.Route, to)
	}
	switch {
	case rule.Regex != "" && rule.Rewrite != "":
		// After a regular expression, a plain rewrite would replace the whole path.
		replace := &istioapi.RegexRewrite{Match: "^" + regexp.QuoteMeta(rule.Prefix), Rewrite: rule.Rewrite}
		forward.Rewrite = &istioapi.HTTPRewrite{UriRegexRewrite: replace, Authority: rule.RewriteHost}
	case rule.Rewrite != "" || rule.RewriteHost != "":
		forward.Rewrite = &istioapi.HTTPRewrite{Uri: rule.Rewrite, Authority: rule.RewriteHost}
	}
	if rule.Timeout > 0 {
		forward.Timeout = durationpb.New(rule.Timeout)
	}
	if !rule.Headers.empty() || !rule.ResponseHeaders.empty() {
		forward.Headers = &istioapi.Headers{Request: istioHeaders(rule.Headers), Response: istioHeaders(rule.ResponseHeaders)}
	}
	return forward
}

func istioHeaders(headers Headers) *istioapi.Headers_HeaderOperations {
	if headers.empty() {
		return nil
	}
	return &istioapi.Headers_HeaderOperations{Set: envoyLiterals(headers.Set), Add: envoyLiterals(headers.Add), Remove: slices.Clone(headers.Remove)}
}

func istioRedirect(rule Rule, settings Settings) *istioapi.HTTPRoute {
	redirect := &istioapi.HTTPRedirect{Authority: rule.RedirectHost, Uri: rule.RedirectPath, RedirectCode: http.StatusFound, Scheme: settings.RedirectScheme}
	if settings.RedirectPort != 0 {
		redirect.RedirectPort = &istioapi.HTTPRedirect_Port{Port: uint32(settings.RedirectPort)}
	} else if rule.RedirectHost != "" && settings.RedirectScheme == "" {
		// A new host would drop the port, where an HTTPRoute keeps the listener's.
		redirect.RedirectPort = &istioapi.HTTPRedirect_DerivePort{DerivePort: istioapi.HTTPRedirect_FROM_REQUEST_PORT}
	}
	return &istioapi.HTTPRoute{Match: istioMatch(rule), Redirect: redirect}
}

func istioMatch(rule Rule) []*istioapi.HTTPMatchRequest {
	exactly := func(text string) *istioapi.StringMatch {
		return &istioapi.StringMatch{MatchType: &istioapi.StringMatch_Exact{Exact: text}}
	}
	startingWith := func(text string) *istioapi.StringMatch {
		return &istioapi.StringMatch{MatchType: &istioapi.StringMatch_Prefix{Prefix: text}}
	}
	matching := func(expression string) *istioapi.StringMatch {
		return &istioapi.StringMatch{MatchType: &istioapi.StringMatch_Regex{Regex: expression}}
	}
	match := &istioapi.HTTPMatchRequest{}
	switch {
	case rule.Exact:
		match.Uri = exactly(rule.Prefix)
	case rule.Regex != "":
		match.Uri = matching(rule.wholePathRegex())
	default:
		match.Uri = startingWith(rule.Prefix)
	}
	if rule.matchedHeaders() > 0 {
		match.Headers = map[string]*istioapi.StringMatch{}
	}
	for name, value := range rule.MatchHeaders {
		match.Headers[name] = exactly(value)
	}
	for name, value := range rule.MatchHeaderPrefixes {
		match.Headers[name] = startingWith(value)
	}
	for name, expression := range rule.MatchHeaderRegexes {
		match.Headers[name] = matching(wholeValueRegex(expression))
	}
	return []*istioapi.HTTPMatchRequest{match}
}

// envoyLiterals doubles each "%", or Envoy would evaluate a value such as %REQ(cookie)%.
func envoyLiterals(values map[string]string) map[string]string {
	if len(values) == 0 {
		return nil
	}
	literals := make(map[string]string, len(values))
	for name, value := range values {
		literals[name] = strings.ReplaceAll(value, "%", "%%")
	}
	return literals
}
