package mesh

import (
	"fmt"
	"testing"

	securityapi "istio.io/api/security/v1"
	"sigs.k8s.io/yaml"
)

func TestServiceOfURL(t *testing.T) {
	for url, want := range map[string]string{
		"http://dex.auth.svc.cluster.local:5556/dex": "auth/dex 5556",
		"http://Dex.auth:5556/dex/keys":              "auth/dex 5556",
		"https://kubernetes.default.svc":             "default/kubernetes 443",
		"http://keys/":                               "istio-system/keys 80",
		"https://login.example.test":                 "/ 443",
		"an-issuer":                                  "/ 0",
	} {
		if service, port := ServiceOfURL(url, "istio-system"); fmt.Sprint(service, " ", port) != want {
			t.Errorf("%s gives %s and %d", url, service, port)
		}
	}
}

func TestOnlyARuleThatTakesAnyBearerTokenIsEvaluated(t *testing.T) {
	for text, want := range map[string]string{
		`{issuer: a, forwardOriginalToken: true}`:                                      "[]",
		`{fromHeaders: [{name: authorization, prefix: "Bearer "}], fromParams: [key]}`: "[]",
		`{fromHeaders: [{name: Authorization}]}`:                                       "[fromHeaders]",
		`{audiences: [other], fromCookies: [token]}`:                                   "[audiences fromCookies]",
	} {
		rule := &securityapi.JWTRule{}
		if err := yaml.Unmarshal([]byte(text), rule); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(UnevaluatedInTokenRule(rule)); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestAProviderForwardsHeadersByNameOrWildcard(t *testing.T) {
	for pattern, want := range map[string]bool{"authorization": true, "Auth*": true, "*tion": true, "*": true, "auth": false, "x-*": false} {
		if got := (&Authorizer{HeadersToUpstreamOnAllow: []string{pattern}}).Forwards("Authorization"); got != want {
			t.Errorf("%s gives %t", pattern, got)
		}
	}
}
