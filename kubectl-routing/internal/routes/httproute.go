package routes

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
)

func fromHTTPRoute(httpRoute *gatewayv1.HTTPRoute) Route {
	route := Route{Object: httpRoute, Kind: HTTPRoute, Match: func(in match.Request) (match.Rule, bool) { return match.HTTPRoute(&httpRoute.Spec, in) }}
	for _, parent := range httpRoute.Spec.ParentRefs {
		if ptr.Deref(parent.Kind, "") == "Service" {
			namespace := ptr.Deref(parent.Namespace, gatewayv1.Namespace(httpRoute.Namespace))
			route.MeshHosts = append(route.MeshHosts, fmt.Sprintf("%s.%s.svc", parent.Name, namespace))
		}
	}
	for _, stored := range httpRoute.Spec.Rules {
		var rule Rule
		timeouts := ptr.Deref(stored.Timeouts, gatewayv1.HTTPRouteTimeouts{})
		for _, text := range []*gatewayv1.Duration{timeouts.Request, timeouts.BackendRequest} {
			timeout, _ := time.ParseDuration(string(ptr.Deref(text, "0s"))) // the CRD has checked it
			rule.limitTime(timeout)
		}
		for _, ref := range stored.BackendRefs {
			if len(ref.Filters) > 0 {
				rule.Unevaluated = append(rule.Unevaluated, "backendRefs.filters")
			}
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
			rule.addFilter(filter)
		}
		matches := stored.Matches
		if len(matches) == 0 {
			matches = []gatewayv1.HTTPRouteMatch{{}}
		}
		for _, m := range matches {
			path := ptr.Deref(m.Path, gatewayv1.HTTPPathMatch{})
			request := example(string(ptr.Deref(m.Method, "")), ptr.Deref(path.Value, ""))
			switch ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix) {
			case gatewayv1.PathMatchRegularExpression:
				route.Prefixes = append(route.Prefixes, "")
				continue
			case gatewayv1.PathMatchPathPrefix:
				request.Path = strings.TrimSuffix(request.Path, "/") + "/"
			case gatewayv1.PathMatchExact:
			}
			route.Prefixes = append(route.Prefixes, strings.TrimSuffix(request.Path, "/"))
			for _, header := range m.Headers {
				request.Header.Set(string(header.Name), header.Value)
			}
			rule.Examples = append(rule.Examples, request)
		}
		route.Rules = append(route.Rules, rule)
	}
	return route
}

func (r *Rule) addFilter(filter gatewayv1.HTTPRouteFilter) {
	switch filter.Type {
	case gatewayv1.HTTPRouteFilterRequestRedirect:
		to := ptr.Deref(filter.RequestRedirect, gatewayv1.HTTPRequestRedirectFilter{})
		path := ptr.Deref(to.Path, gatewayv1.HTTPPathModifier{})
		r.redirectTo(ptr.Deref(to.Scheme, ""), string(ptr.Deref(to.Hostname, "")), ptr.Deref(to.Port, 0), ptr.Deref(path.ReplaceFullPath, ""))
		if path.ReplacePrefixMatch != nil {
			r.Redirect = Redirect{} // the trace does not follow it
		}
	case gatewayv1.HTTPRouteFilterRequestHeaderModifier:
		changes := ptr.Deref(filter.RequestHeaderModifier, gatewayv1.HTTPHeaderFilter{})
		r.changeHeaders(valuesOf(changes.Set), valuesOf(changes.Add), changes.Remove)
	case gatewayv1.HTTPRouteFilterURLRewrite, gatewayv1.HTTPRouteFilterResponseHeaderModifier, gatewayv1.HTTPRouteFilterRequestMirror, gatewayv1.HTTPRouteFilterCORS:
	default:
		r.Unevaluated = append(r.Unevaluated, "the filter "+string(filter.Type))
	}
}

func valuesOf(headers []gatewayv1.HTTPHeader) map[string]string {
	values := map[string]string{}
	for _, header := range headers {
		values[string(header.Name)] = header.Value
	}
	return values
}
