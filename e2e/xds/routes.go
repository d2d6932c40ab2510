//go:build istio

package xds

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	managerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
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
		if !found {
			continue
		}
		if to := route.GetRedirect(); to != nil {
			understands(to, "path_redirect", "scheme_redirect", "port_redirect", "response_code")
			w.answer.Status, w.answer.Redirect = redirectCodes[to.ResponseCode], Redirect{to.GetSchemeRedirect(), int(to.PortRedirect), to.GetPathRedirect() + query}
			return ""
		}
		if direct := route.GetDirectResponse(); direct != nil {
			w.answer.Status = int(direct.Status)
			return ""
		}
		action := route.GetRoute()
		understands(action, "cluster", "prefix_rewrite", "regex_rewrite", "timeout", "retry_policy", "max_grpc_timeout", "max_stream_duration", "cluster_not_found_response_code")
		w.request.URI = rewrite(action, path, matched) + query
		changeHeaders(route, w.request.Header)
		if timeout := action.GetTimeout().AsDuration(); timeout > 0 {
			w.answer.Timeout = timeout
		}
		return action.GetCluster()
	}
	w.answer.Status = http.StatusNotFound
	return ""
}

// matchPath also returns the part of the path that a prefix rewrite replaces.
func matchPath(match *routev3.RouteMatch, path string) (matched string, found bool) {
	understands(match, "prefix", "path", "path_separated_prefix", "case_sensitive")
	switch how := match.PathSpecifier.(type) {
	case *routev3.RouteMatch_Prefix:
		return how.Prefix, strings.HasPrefix(path, how.Prefix)
	case *routev3.RouteMatch_PathSeparatedPrefix:
		return how.PathSeparatedPrefix, strings.HasPrefix(path+"/", how.PathSeparatedPrefix+"/")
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

func changeHeaders(route *routev3.Route, header http.Header) {
	for _, name := range route.RequestHeadersToRemove {
		header.Del(name)
	}
	for _, option := range route.RequestHeadersToAdd {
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
