package expose

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestOnlyAStrippedPrefixGetsRulesForThePathsOpenToAnyone(t *testing.T) {
	given := []routing.Rule{
		{Prefix: "/kept/", Port: 1},
		{Prefix: "/moved/", Port: 2, Rewrite: "/metrics"},
		{Prefix: "/stripped", Port: 3, Rewrite: "/", Headers: routing.Headers{Remove: []string{"a"}}},
	}
	want := given
	for _, path := range []string{"/stripped/healthz", "/stripped/metrics", "/stripped/wait-for-drain"} {
		want = append(want, routing.Rule{Prefix: path, Exact: true, Port: 3, Headers: given[2].Headers})
	}
	got := ClosePathsOpenToAnyone(routing.Route{Rules: given}, routing.DefaultSettings())
	if diff := cmp.Diff(want, got.Rules); diff != "" {
		t.Error(diff)
	}
}

// Before these rules came, an HTTPRoute held 8 prefixes and a VirtualService 64.
func TestNoRouteThatFittedIsLostToTheLimitOnRules(t *testing.T) {
	for useGatewayAPI, most := range map[bool]int{true: 8, false: 64} {
		settings := routing.DefaultSettings()
		settings.UseGatewayAPI, settings.RemoveAuthorization = useGatewayAPI, true
		for prefixes := 1; prefixes <= most; prefixes++ {
			for _, stripped := range []int{1, prefixes / 2, prefixes} {
				route := routing.Route{Name: "space"}
				for i := range prefixes {
					rule := routing.Rule{Prefix: fmt.Sprintf("/space/%d/", i), Service: "space", Port: int32(8000 + i)}
					if i < stripped {
						rule.Rewrite = "/"
					}
					route.Rules = append(route.Rules, rule)
				}
				if err := ClosePathsOpenToAnyone(route, settings).Check(settings); err != nil {
					t.Errorf("%d prefixes, %d of them stripped: %v", prefixes, stripped, err)
				}
			}
		}
	}
}
