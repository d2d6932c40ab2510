//go:build istio

package xds

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	jwtv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/jwt_authn/v3"
	managerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

var redirectCodes = map[routev3.RedirectAction_RedirectResponseCode]int{
	routev3.RedirectAction_MOVED_PERMANENTLY: http.StatusMovedPermanently,
	routev3.RedirectAction_FOUND:             http.StatusFound,
}

// serve applies a chain's policies and routes. It returns the cluster to forward to, or sets the answer.
func (w *walk) serve(proxy *envoy, chain *listenerv3.FilterChain, in call) (cluster string) {
	manager := &managerv3.HttpConnectionManager{}
	must(named(chain.Filters, httpManager).GetTypedConfig().UnmarshalTo(manager))
	w.dropCheckedToken(manager)
	if !w.authorized(chain, manager, in) {
		w.answer.Status = http.StatusForbidden
		return ""
	}
	table := manager.GetRouteConfig()
	if table == nil {
		table = fetchNamed(proxy, proxy.routes, manager.GetRds().GetRouteConfigName())
	}
	host := bestForHost(table.GetVirtualHosts(), w.request.Host, (*routev3.VirtualHost).GetDomains)
	path, _, _ := strings.Cut(w.request.URI, "?")
	query := w.request.URI[len(path):]
	if host.GetRequireTls() != routev3.VirtualHost_NONE && !w.request.TLS {
		w.answer.Status, w.answer.Redirect = http.StatusMovedPermanently, Redirect{Scheme: "https", URI: w.request.URI}
		return ""
	}
	for _, route := range host.GetRoutes() {
		matched, found := matchPath(route.Match, path)
		if !found || !matchHeaders(route.Match, w.request.Header) {
			continue
		}
		if to := route.GetRedirect(); to != nil {
			understands(to, "host_redirect", "path_redirect", "scheme_redirect", "port_redirect", "response_code")
			w.answer.Status, w.answer.Redirect = redirectCodes[to.ResponseCode], Redirect{
				Scheme: to.GetSchemeRedirect(), Host: to.HostRedirect, Port: int(to.PortRedirect), URI: cmp.Or(to.GetPathRedirect(), path) + query,
			}
			return ""
		}
		if direct := route.GetDirectResponse(); direct != nil {
			w.answer.Status = int(direct.Status)
			return ""
		}
		action := route.GetRoute()
		understands(action, "cluster", "weighted_clusters", "prefix_rewrite", "regex_rewrite", "host_rewrite_literal",
			"timeout", "retry_policy", "max_grpc_timeout", "max_stream_duration", "cluster_not_found_response_code")
		w.request.Host, w.request.URI = cmp.Or(action.GetHostRewriteLiteral(), w.request.Host), rewrite(action, path, matched)+query
		changeHeaders(w.request.Header, route.RequestHeadersToRemove, route.RequestHeadersToAdd)
		if w.answer.ResponseHeader != nil {
			changeHeaders(w.answer.ResponseHeader, route.ResponseHeadersToRemove, route.ResponseHeadersToAdd)
		}
		if timeout := action.GetTimeout().AsDuration(); timeout > 0 {
			w.answer.Timeout = timeout
		}
		return w.chooseCluster(action)
	}
	w.answer.Status = http.StatusNotFound
	return ""
}

// dropCheckedToken takes the request's token for a valid one. Envoy removes that, unless it is told to forward it.
func (w *walk) dropCheckedToken(manager *managerv3.HttpConnectionManager) {
	filter := named(manager.HttpFilters, "envoy.filters.http.jwt_authn")
	if filter == nil {
		return
	}
	config := &jwtv3.JwtAuthentication{}
	must(filter.GetTypedConfig().UnmarshalTo(config))
	for _, provider := range config.Providers {
		if !provider.Forward {
			w.request.Header.Del("Authorization")
		}
	}
}

func (w *walk) chooseCluster(action *routev3.RouteAction) string {
	split := action.GetWeightedClusters()
	if split == nil {
		return action.GetCluster()
	}
	understands(split, "clusters")
	if len(w.answer.Weights) > 0 || w.request.Choice >= len(split.Clusters) {
		giveUp("cannot take choice %d of {%v}, after the weights %v", w.request.Choice, split, w.answer.Weights)
	}
	for _, cluster := range split.Clusters {
		understands(cluster, "name", "weight")
		w.answer.Weights = append(w.answer.Weights, int32(cluster.Weight.GetValue()))
	}
	return split.Clusters[w.request.Choice].Name
}

// Envoy joins the values of a header that is sent twice.
func matchHeaders(match *routev3.RouteMatch, header http.Header) bool {
	return !slices.ContainsFunc(match.Headers, func(wanted *routev3.HeaderMatcher) bool {
		understands(wanted, "name", "string_match")
		values := header.Values(wanted.Name)
		return len(values) == 0 || !matchValue(wanted.GetStringMatch(), strings.Join(values, ","))
	})
}

func matchValue(wanted *matcherv3.StringMatcher, value string) bool {
	understands(wanted, "exact", "prefix", "safe_regex")
	switch how := wanted.MatchPattern.(type) {
	case *matcherv3.StringMatcher_Prefix:
		return strings.HasPrefix(value, how.Prefix)
	case *matcherv3.StringMatcher_SafeRegex:
		return matchWhole(how.SafeRegex, value)
	}
	return value == wanted.GetExact()
}

func matchWhole(expression *matcherv3.RegexMatcher, text string) bool {
	whole, err := regexp.Compile(`\A(?:` + expression.Regex + `)\z`)
	must(err)
	return whole.MatchString(text)
}

// matchPath also returns the part of the path that a prefix rewrite replaces.
func matchPath(match *routev3.RouteMatch, path string) (matched string, found bool) {
	understands(match, "prefix", "path", "path_separated_prefix", "safe_regex", "case_sensitive", "headers")
	switch how := match.PathSpecifier.(type) {
	case *routev3.RouteMatch_Prefix:
		return how.Prefix, strings.HasPrefix(path, how.Prefix)
	case *routev3.RouteMatch_PathSeparatedPrefix:
		return how.PathSeparatedPrefix, strings.HasPrefix(path+"/", how.PathSeparatedPrefix+"/")
	case *routev3.RouteMatch_SafeRegex:
		return path, matchWhole(how.SafeRegex, path)
	}
	return path, path == match.GetPath()
}

// Envoy writes a group as \1.
var regexGroup = regexp.MustCompile(`\\(\d)`)

func rewrite(action *routev3.RouteAction, path, matched string) string {
	if action.PrefixRewrite != "" {
		return action.PrefixRewrite + path[len(matched):]
	}
	if how := action.RegexRewrite; how != nil {
		pattern, err := regexp.Compile(how.GetPattern().GetRegex())
		must(err)
		return pattern.ReplaceAllString(path, regexGroup.ReplaceAllString(strings.ReplaceAll(how.Substitution, "$", "$$"), "$${$1}"))
	}
	return path
}

func changeHeaders(header http.Header, remove []string, add []*corev3.HeaderValueOption) {
	for _, name := range remove {
		header.Del(name)
	}
	for _, option := range add {
		name, value := option.Header.Key, option.Header.Value
		if strings.Contains(strings.ReplaceAll(value, "%%", ""), "%") {
			giveUp("Envoy would evaluate or refuse the value %q of header %s", value, name)
		}
		if option.AppendAction == corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD {
			header.Del(name)
		}
		header.Add(name, strings.ReplaceAll(value, "%%", "%"))
	}
}

// understands gives up if the message sets any other field.
func understands(message proto.Message, fields ...protoreflect.Name) {
	for field := range message.ProtoReflect().Range {
		if !slices.Contains(fields, field.Name()) {
			giveUp("cannot follow %s in {%v}", field.FullName(), message)
		}
	}
}
