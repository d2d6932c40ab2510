package routemodel

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// This file models three readers, which share no matching or rewriting code: the Route as it is
// documented, Istio on a VirtualService, and the Gateway API on an HTTPRoute.

// Answer is what becomes of a request. The zero value is a 404.
type Answer struct {
	Backend, URI string
	Header       http.Header
	Timeout      time.Duration
	// Redirect is "<code> <scheme> <port> <path and query>".
	Redirect string
}

// RedirectTo takes no scheme and a zero port where those of the request stay.
func RedirectTo(code int, scheme string, port int32, uri string) Answer {
	return Answer{Redirect: fmt.Sprintf("%d %s %d %s", code, scheme, port, uri)}
}

func matchesHost(patterns []string, host string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, wildcard := strings.CutPrefix(pattern, "*")
		return pattern == host || wildcard && strings.HasSuffix(host, suffix)
	})
}

func changed(header http.Header, remove []string, set, add map[string]string, read func(string) string) http.Header {
	header = header.Clone()
	for _, name := range remove {
		header.Del(name)
	}
	for name, value := range set {
		header.Set(name, read(value))
	}
	for name, value := range add {
		header.Add(name, read(value))
	}
	return header
}

// AsDocumented reads the route itself.
func AsDocumented(route routing.Route, settings routing.Settings, in Request) Answer {
	hosts := route.Hosts
	if len(hosts) == 0 {
		hosts = settings.Hosts
	}
	if !matchesHost(strings.Fields(strings.ToLower(strings.Join(hosts, " "))), in.Host) {
		return Answer{}
	}
	split := func(path string) []string { return strings.Split(strings.TrimSuffix(path, "/"), "/") }
	asked, longest := strings.Split(in.Path, "/"), 0
	var result Answer
	for _, rule := range route.Rules {
		prefix := split(rule.Prefix)
		if len(prefix) <= longest || len(prefix) > len(asked) || !slices.Equal(prefix, asked[:len(prefix)]) {
			continue
		}
		longest = len(prefix)
		result = Answer{
			Backend: fmt.Sprint(rule.Service, ":", rule.Port), Timeout: rule.Timeout,
			URI:    strings.Join(slices.Concat(split(cmp.Or(rule.Rewrite, rule.Prefix)), asked[longest:]), "/") + in.Query,
			Header: changed(in.Header, rule.Headers.Remove, rule.Headers.Set, rule.Headers.Add, strings.TrimSpace),
		}
		if longest == len(asked) {
			result = RedirectTo(http.StatusFound, settings.RedirectScheme, settings.RedirectPort, in.Path+"/"+in.Query)
		}
	}
	return result
}

var envoyFormat = regexp.MustCompile(`%[^%]*%?`)

// envoyValue keeps "%%" as "%", and evaluates or rejects any other use of it.
func envoyValue(value string) string {
	return envoyFormat.ReplaceAllStringFunc(value, func(format string) string {
		if format == "%%" {
			return "%"
		}
		return "<evaluated>"
	})
}

// AsIstioReads takes the first match, by plain string, and swaps the matched string for the rewrite.
func AsIstioReads(service *istiov1.VirtualService, in Request) Answer {
	if !matchesHost(service.Spec.Hosts, in.Host) {
		return Answer{}
	}
	for _, rule := range service.Spec.Http {
		uri := rule.Match[0].Uri
		if _, exact := uri.MatchType.(*istioapi.StringMatch_Exact); exact && in.Path != uri.GetExact() || !strings.HasPrefix(in.Path, uri.GetPrefix()) {
			continue
		}
		if to := rule.Redirect; to != nil {
			return RedirectTo(cmp.Or(int(to.RedirectCode), http.StatusMovedPermanently), to.Scheme, int32(to.GetPort()), to.Uri+in.Query)
		}
		to, headers := rule.Route[0].Destination, rule.GetHeaders().GetRequest()
		return Answer{
			Backend: fmt.Sprint(strings.TrimSuffix(to.Host, "."+service.Namespace+".svc.cluster.local"), ":", to.Port.Number),
			URI:     cmp.Or(rule.GetRewrite().GetUri(), uri.GetPrefix()) + in.Path[len(uri.GetPrefix()):] + in.Query,
			Header:  changed(in.Header, headers.GetRemove(), headers.GetSet(), headers.GetAdd(), envoyValue),
			Timeout: rule.Timeout.AsDuration(),
		}
	}
	return Answer{}
}

// AsGatewayAPIReads prefers an exact match, then the longest prefix of whole segments.
func AsGatewayAPIReads(route *gatewayv1.HTTPRoute, in Request) Answer {
	var hosts []string
	for _, host := range route.Spec.Hostnames {
		hosts = append(hosts, string(host))
	}
	if len(hosts) > 0 && !matchesHost(hosts, in.Host) {
		return Answer{}
	}
	var best *gatewayv1.HTTPRouteRule
	var matched string
	for _, rule := range route.Spec.Rules {
		path := rule.Matches[0].Path
		if *path.Type == gatewayv1.PathMatchExact {
			if in.Path == *path.Value {
				return followRule(rule, in.Path, in)
			}
		} else if prefix := strings.TrimSuffix(*path.Value, "/"); strings.HasPrefix(in.Path+"/", prefix+"/") && (best == nil || len(prefix) > len(matched)) {
			best, matched = &rule, prefix
		}
	}
	if best == nil {
		return Answer{}
	}
	return followRule(*best, matched, in)
}

func followRule(rule gatewayv1.HTTPRouteRule, matched string, in Request) Answer {
	result := Answer{URI: in.Path + in.Query, Header: in.Header}
	asMap := func(headers []gatewayv1.HTTPHeader) map[string]string {
		values := map[string]string{}
		for _, header := range headers {
			values[string(header.Name)] = header.Value
		}
		return values
	}
	for _, filter := range rule.Filters {
		if to := filter.RequestRedirect; to != nil {
			return RedirectTo(*to.StatusCode, ptr.Deref(to.Scheme, ""), ptr.Deref(to.Port, 0), *to.Path.ReplaceFullPath+in.Query)
		}
		if rewrite := filter.URLRewrite; rewrite != nil {
			result.URI = cmp.Or(strings.TrimSuffix(*rewrite.Path.ReplacePrefixMatch, "/")+in.Path[len(matched):], "/") + in.Query
		}
		if headers := filter.RequestHeaderModifier; headers != nil {
			result.Header = changed(in.Header, headers.Remove, asMap(headers.Set), asMap(headers.Add), envoyValue)
		}
	}
	result.Backend = fmt.Sprint(rule.BackendRefs[0].Name, ":", *rule.BackendRefs[0].Port)
	var err error
	if result.Timeout, err = time.ParseDuration(string(*rule.Timeouts.Request)); err != nil {
		result.Timeout = -1
	}
	return result
}
