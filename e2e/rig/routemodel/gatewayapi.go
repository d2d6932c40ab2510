package routemodel

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// AsGatewayAPIReads prefers an exact match, then the longest prefix of whole segments, then most headers, then the first.
func AsGatewayAPIReads(route *gatewayv1.HTTPRoute, in Request) Answer {
	var hosts []string
	for _, host := range route.Spec.Hostnames {
		hosts = append(hosts, string(host))
	}
	if len(hosts) > 0 && !matchesHost(hosts, in.Host) || !HasParent(route, in.Gateway) {
		return Answer{}
	}
	taken, found := match.HTTPRoute(&route.Spec, in.forMatching())
	if !found {
		return Answer{}
	}
	return followRule(route.Namespace, route.Spec.Rules[taken.Index], taken, in)
}

// HasParent takes a gateway as "namespace/name".
func HasParent(route *gatewayv1.HTTPRoute, gateway string) bool {
	return slices.ContainsFunc(route.Spec.ParentRefs, func(parent gatewayv1.ParentReference) bool {
		return string(*parent.Namespace)+"/"+string(parent.Name) == gateway
	})
}

func followRule(namespace string, rule gatewayv1.HTTPRouteRule, taken match.Rule, in Request) Answer {
	result := Answer{Backends: gatewayShares(namespace, rule.BackendRefs), Host: taken.Host, URI: taken.Path + in.Query, Header: in.Header, ResponseHeader: ServerHeader()}
	for _, filter := range rule.Filters {
		if to := filter.RequestRedirect; to != nil {
			path := ptr.Deref(ptr.Deref(to.Path, gatewayv1.HTTPPathModifier{}).ReplaceFullPath, in.Path)
			return RedirectTo(*to.StatusCode, ptr.Deref(to.Scheme, ""), string(ptr.Deref(to.Hostname, "")), ptr.Deref(to.Port, 0), path+in.Query)
		}
		if headers := filter.RequestHeaderModifier; headers != nil {
			result.Header = changed(in.Header, headers.Remove, asMap(headers.Set), asMap(headers.Add), envoyValue)
		}
		if headers := filter.ResponseHeaderModifier; headers != nil {
			result.ResponseHeader = changed(ServerHeader(), headers.Remove, asMap(headers.Set), asMap(headers.Add), envoyValue)
		}
	}
	var err error
	if result.Timeout, err = time.ParseDuration(string(*rule.Timeouts.Request)); err != nil {
		result.Timeout = -1
	}
	return result
}

func asMap(headers []gatewayv1.HTTPHeader) map[string]string {
	values := map[string]string{}
	for _, header := range headers {
		values[string(header.Name)] = header.Value
	}
	return values
}

func gatewayShares(namespace string, refs []gatewayv1.HTTPBackendRef) Shares {
	shares := Shares{}
	for _, ref := range refs {
		backend := routing.Backend{Namespace: cmp.Or(string(ptr.Deref(ref.Namespace, "")), namespace), Name: string(ref.Name), Port: ptr.Deref(ref.Port, 0)}
		if *ref.Group != "" || *ref.Kind != "Service" {
			backend.Group, backend.Kind = string(*ref.Group), string(*ref.Kind)
		}
		shares[backend] += *ref.Weight
	}
	return shares.Reduced()
}
