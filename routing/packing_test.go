package routing_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// layout lists each rule of the HTTPRoute as its Service and its number of matches.
func layout(t *testing.T, rules ...routing.Rule) (described []string) {
	t.Helper()
	for _, rule := range httpRoutes.mustBuild(t, routing.Route{Name: "lab", Rules: rules}).Spec.Rules {
		described = append(described, fmt.Sprint(rule.BackendRefs[0].Name, ":", len(rule.Matches)))
	}
	return described
}

func paths(count int, edit change) []routing.Rule {
	return refusal{change: eachOf(count, edit)}.route().Rules
}

func TestMatchesWithTheSameActionShareARule(t *testing.T) {
	exactTo := func(service, path string, headers map[string]string) routing.Rule {
		return routing.Rule{Prefix: path, Exact: true, MatchHeaders: headers, Service: service, Port: 80}
	}
	under := func(service, path string) routing.Rule {
		return routing.Rule{Prefix: path, ForwardBarePath: true, Service: service, Port: 80}
	}
	for name, test := range map[string]struct {
		rules []routing.Rule
		want  []string
	}{
		"exact paths, past another rule":  {[]routing.Rule{exactTo("a", "/x/y/z", nil), under("b", "/x/y"), exactTo("a", "/x", nil)}, []string{"a:2", "b:1"}},
		"no prefixes while there is room": {paths(2, forward), []string{"a:1", "a:1"}},
		"prefixes once there is none":     {paths(17, forward), []string{"a:17"}},
		"at most 64":                      {paths(128, exact), []string{"a:64", "a:64"}},
		"never ahead of a match that wins a tie": {
			[]routing.Rule{exactTo("a", "/x/y", nil), exactTo("b", "/x", map[string]string{"one": "1"}), exactTo("a", "/x", map[string]string{"two": "2"})},
			[]string{"a:1", "b:1", "a:1"},
		},
		"never ahead of a longer prefix": {
			append(paths(17, forward), under("a", "/z/z/z"), under("b", "/n0/y")),
			[]string{"a:1", "b:1", "a:17"},
		},
	} {
		if got := layout(t, test.rules...); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
