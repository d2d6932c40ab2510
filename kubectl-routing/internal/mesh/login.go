package mesh

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	securityapi "istio.io/api/security/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Forwards reports whether the provider is known to pass a header of its answer on with the request.
func (a *Authorizer) Forwards(header string) bool {
	header = strings.ToLower(header)
	return slices.ContainsFunc(a.HeadersToUpstreamOnAllow, func(pattern string) bool {
		prefix, suffix, isWildcard := strings.Cut(strings.ToLower(pattern), "*")
		return prefix == header || isWildcard && strings.HasPrefix(header, prefix) && strings.HasSuffix(header, suffix)
	})
}

// UnevaluatedInTokenRule names the fields by which a rule may refuse or miss the login's bearer token.
func UnevaluatedInTokenRule(rule *securityapi.JWTRule) []string {
	known := []string{"issuer", "jwks", "jwksUri", "timeout", "forwardOriginalToken", "outputClaimToHeaders", "outputPayloadToHeader", "spaceDelimitedClaims"}
	takesBearer := slices.ContainsFunc(rule.GetFromHeaders(), func(header *securityapi.JWTHeader) bool {
		return strings.EqualFold(header.GetName(), "Authorization") && header.GetPrefix() == "Bearer "
	})
	if takesBearer {
		known = append(known, "fromHeaders", "fromParams", "fromCookies")
	}
	return OtherFields(rule, known...)
}

// ServiceOfURL returns the Service that a URL may name for a pod in the namespace. Its name is empty if there is none.
func ServiceOfURL(text, namespace string) (service types.NamespacedName, port int32) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return service, 0
	}
	switch labels := strings.Split(strings.ToLower(parsed.Hostname()), "."); {
	case len(labels) == 1:
		service = types.NamespacedName{Namespace: namespace, Name: labels[0]}
	case len(labels) == 2 || labels[2] == "svc":
		service = types.NamespacedName{Namespace: labels[1], Name: labels[0]}
	}
	if number, err := strconv.ParseUint(parsed.Port(), 10, 16); err == nil {
		return service, int32(number)
	}
	if parsed.Scheme == "https" {
		return service, 443
	}
	return service, 80
}
