package routes

import (
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
)

func fromHTTPRoute(httpRoute *gatewayv1.HTTPRoute) Route {
	route := Route{Object: httpRoute, Kind: HTTPRoute, Match: func(in match.Request) (match.Rule, bool) { return match.HTTPRoute(&httpRoute.Spec, in) }}
	for _, stored := range httpRoute.Spec.Rules {
		var rule Rule
		for _, ref := range stored.BackendRefs {
			key := client.ObjectKey{Namespace: string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(httpRoute.Namespace))), Name: string(ref.Name)}
			switch kind := ptr.Deref(ref.Kind, "Service"); {
			case ptr.Deref(ref.Weight, 1) == 0:
			case kind == "Service" && ptr.Deref(ref.Group, "") == "":
				rule.Backends = append(rule.Backends, Backend{Service: key, Port: ptr.Deref(ref.Port, 0)})
			default:
				rule.Backends = append(rule.Backends, Backend{Other: string(kind) + " " + key.String()})
			}
		}
		for _, filter := range stored.Filters {
			if redirect := filter.RequestRedirect; redirect != nil {
				if rule.Answer = "redirects"; redirect.Hostname == nil && redirect.Path != nil {
					rule.RedirectPath = ptr.Deref(redirect.Path.ReplaceFullPath, "")
				}
			}
		}
		for _, m := range stored.Matches {
			path := ptr.Deref(m.Path, gatewayv1.HTTPPathMatch{})
			request := example(string(ptr.Deref(m.Method, "")), ptr.Deref(path.Value, ""))
			switch ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix) {
			case gatewayv1.PathMatchRegularExpression:
				continue
			case gatewayv1.PathMatchPathPrefix:
				request.Path = strings.TrimSuffix(request.Path, "/") + "/"
			case gatewayv1.PathMatchExact:
			}
			for _, header := range m.Headers {
				request.Header.Set(string(header.Name), header.Value)
			}
			rule.Examples = append(rule.Examples, request)
		}
		route.Rules = append(route.Rules, rule)
	}
	return route
}
