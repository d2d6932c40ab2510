package routing

import (
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"
	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
)

// BuildVirtualService returns the route as a VirtualService in the given namespace, or an error
// that names each field at fault.
func BuildVirtualService(namespace string, route Route, settings Settings) (*istiov1.VirtualService, error) {
	if err := route.Validate(settings); err != nil {
		return nil, err
	}
	service := &istiov1.VirtualService{ObjectMeta: route.objectMeta(namespace)}
	service.Spec.Hosts = route.hosts(settings)
	service.Spec.Gateways = slices.Clone(settings.IstioGateways)
	for _, rule := range route.canonicalRules() {
		service.Spec.Http = append(service.Spec.Http, istioForward(namespace, rule, settings))
		if rule.Prefix != "/" {
			service.Spec.Http = append(service.Spec.Http, istioRedirect(rule.Prefix, settings))
		}
	}
	return service, nil
}

// Istio matches and rewrites plain strings, so the prefix and the rewrite both keep their slash.
func istioForward(namespace string, rule Rule, settings Settings) *istioapi.HTTPRoute {
	forward := &istioapi.HTTPRoute{
		Match: []*istioapi.HTTPMatchRequest{{
			Uri: &istioapi.StringMatch{MatchType: &istioapi.StringMatch_Prefix{Prefix: rule.Prefix}},
		}},
		Route: []*istioapi.HTTPRouteDestination{{Destination: &istioapi.Destination{
			Host: rule.Service + "." + namespace + ".svc." + settings.ClusterDomain,
			Port: &istioapi.PortSelector{Number: uint32(rule.Port)},
		}}},
	}
	if rule.Rewrite != "" {
		forward.Rewrite = &istioapi.HTTPRewrite{Uri: rule.Rewrite}
	}
	if rule.Timeout > 0 {
		forward.Timeout = durationpb.New(rule.Timeout)
	}
	if !rule.Headers.empty() {
		forward.Headers = &istioapi.Headers{Request: &istioapi.Headers_HeaderOperations{
			Set:    envoyLiterals(rule.Headers.Set),
			Add:    envoyLiterals(rule.Headers.Add),
			Remove: rule.Headers.Remove,
		}}
	}
	return forward
}

func istioRedirect(prefix string, settings Settings) *istioapi.HTTPRoute {
	redirect := &istioapi.HTTPRedirect{Uri: prefix, RedirectCode: http.StatusFound, Scheme: settings.RedirectScheme}
	if settings.RedirectPort != 0 {
		redirect.RedirectPort = &istioapi.HTTPRedirect_Port{Port: uint32(settings.RedirectPort)}
	}
	return &istioapi.HTTPRoute{
		Match: []*istioapi.HTTPMatchRequest{{
			Uri: &istioapi.StringMatch{MatchType: &istioapi.StringMatch_Exact{Exact: withoutSlash(prefix)}},
		}},
		Redirect: redirect,
	}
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
