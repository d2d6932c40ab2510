package authorino

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

func TestAPolicyCountsOnlyIfNoRequestToTheHostEscapesIt(t *testing.T) {
	for rules, want := range map[string]answer{
		"[]":   no,
		"[{}]": yes,
		"[{to: [{operation: {notPaths: [/healthz]}}]}]":                            yes,
		"[{to: [{operation: {notPaths: ['/v1/*']}}]}]":                             unknown,
		"[{to: [{operation: {paths: ['/v1/*']}}]}]":                                unknown,
		"[{to: [{operation: {hosts: ['*']}}]}]":                                    yes,
		"[{to: [{operation: {hosts: [Iris.example.com, 'iris.example.com:*']}}]}]": yes,
		"[{to: [{operation: {hosts: [iris.example.com]}}]}]":                       unknown, // a port in Host gets past it
		"[{to: [{operation: {hosts: ['*.example.com']}}]}]":                        unknown,
		"[{to: [{operation: {hosts: ['other.*']}}]}]":                              no,
		"[{from: [{source: {ipBlocks: [192.0.2.0/24]}}]}]":                         unknown,
		"[{when: [{key: 'request.headers[authorization]', notValues: ['*']}]}]":    unknown,
		"[{to: [{operation: {methods: [GET]}}]}, {}]":                              yes,
	} {
		for provider, atMost := range map[string]answer{"authorino": yes, "another": unknown, "oauth2-proxy": no} {
			policy, _ := guard.AsCustom(testbed.Parse(t, "{kind: AuthorizationPolicy, spec: {action: CUSTOM, provider: {name: %s}, rules: %s}}", provider, rules))
			if got := policyAsks(policy, DefaultSettings().Providers, "iris.example.com"); got != min(want, atMost) {
				t.Errorf("%s with %s: got %d, want %d", provider, rules, got, min(want, atMost))
			}
		}
	}
}
