package routemodel

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// The Gateway API leaves the rank of an expression open. Istio's is below every prefix.
var pathRanks = []gatewayv1.PathMatchType{gatewayv1.PathMatchRegularExpression, gatewayv1.PathMatchPathPrefix, gatewayv1.PathMatchExact}

// AsGatewayAPIReads prefers an exact match, then the longest prefix of whole segments, then most headers, then the first.
func AsGatewayAPIReads(route *gatewayv1.HTTPRoute, in Request) Answer {
	var hosts []string
	for _, host := range route.Spec.Hostnames {
		hosts = append(hosts, string(host))
	}
	if len(hosts) > 0 && !matchesHost(hosts, in.Host) || !HasParent(route, in.Gateway) {
		return Answer{}
	}
	var answer Answer
	var best []int
	for _, rule := range route.Spec.Rules {
		for _, match := range rule.Matches {
			rank := []int{slices.Index(pathRanks, *match.Path.Type), len(*match.Path.Value), len(match.Headers)}
			if gatewayMatches(match, in) && slices.Compare(rank, best) > 0 {
				best, answer = rank, followRule(route.Namespace, rule, strings.TrimSuffix(*match.Path.Value, "/"), in)
			}
		}
	}
	return answer
}

// HasParent takes a gateway as "namespace/name".
func HasParent(route *gatewayv1.HTTPRoute, gateway string) bool {
	return slices.ContainsFunc(route.Spec.ParentRefs, func(parent gatewayv1.ParentReference) bool {
		return string(*parent.Namespace)+"/"+string(parent.Name) == gateway
	})
}

func gatewayMatches(match gatewayv1.HTTPRouteMatch, in Request) bool {
	if slices.ContainsFunc(match.Headers, func(header gatewayv1.HTTPHeaderMatch) bool { return in.Header.Get(string(header.Name)) != header.Value }) {
		return false
	}
	switch value := *match.Path.Value; *match.Path.Type {
	case gatewayv1.PathMatchExact:
		return in.Path == value
	case gatewayv1.PathMatchRegularExpression:
		return compile(value).MatchString(in.Path) // some gateways search
	default:
		return strings.HasPrefix(in.Path+"/", strings.TrimSuffix(value, "/")+"/")
	}
}

func followRule(namespace string, rule gatewayv1.HTTPRouteRule, prefix string, in Request) Answer {
	result := Answer{Backends: gatewayShares(namespace, rule.BackendRefs), Host: in.Host, URI: in.Path + in.Query, Header: in.Header}
	for _, filter := range rule.Filters {
		if to := filter.RequestRedirect; to != nil {
			return RedirectTo(*to.StatusCode, ptr.Deref(to.Scheme, ""), ptr.Deref(to.Port, 0), *to.Path.ReplaceFullPath+in.Query)
		}
		if rewrite := filter.URLRewrite; rewrite != nil {
			result.Host = cmp.Or(string(ptr.Deref(rewrite.Hostname, "")), in.Host)
			result.URI = modifiedPath(rewrite.Path, prefix, in.Path) + in.Query
		}
		if headers := filter.RequestHeaderModifier; headers != nil {
			result.Header = changed(in.Header, headers.Remove, asMap(headers.Set), asMap(headers.Add), envoyValue)
		}
	}
	var err error
	if result.Timeout, err = time.ParseDuration(string(*rule.Timeouts.Request)); err != nil {
		result.Timeout = -1
	}
	return result
}

func modifiedPath(how *gatewayv1.HTTPPathModifier, prefix, path string) string {
	switch {
	case how == nil:
		return path
	case how.Type == gatewayv1.FullPathHTTPPathModifier:
		return *how.ReplaceFullPath
	}
	return cmp.Or(strings.TrimSuffix(*how.ReplacePrefixMatch, "/")+path[len(prefix):], "/")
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
