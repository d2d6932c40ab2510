package routing_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func FuzzAnAcceptedExpressionMatchesTheRestAfterItsPrefix(f *testing.F) {
	for _, text := range []string{"/a$", "^/a", "^^/a$", "/a|b", "/a)|(?:b", "(?i)/A", "(/a)+", `/a\b`, "/a|", `/\Qa`, "(?m)/a$", "/.*"} {
		for _, path := range []string{"/v1.2/a", "/v1.2b", "/a", "b", "/V1.2/a", "/v1.2/a/a", "/v1.2"} {
			f.Add("/v1.2", text, path)
		}
	}
	f.Fuzz(func(t *testing.T, start, text, path string) {
		route := refusal{change: all(hosts("own.example"), prefix(start), regex(text))}.route()
		service, err := routing.BuildVirtualService("team", route, routing.DefaultSettings())
		if err != nil || text == "" {
			if err != nil && !strings.Contains(err.Error(), "rules[0].regex") && !strings.Contains(err.Error(), "rules[0].prefix") {
				t.Errorf("the error names neither field: %v", err)
			}
			return
		}
		rest, under := strings.CutPrefix(path, strings.TrimSuffix(start, "/"))
		alone := regexp.MustCompile(`\A(?:` + strings.TrimPrefix(strings.TrimSpace(text), "^") + `)\z`)
		whole := service.Spec.Http[0].Match[0].Uri.GetRegex()
		got := regexp.MustCompile(whole).MatchString(path)
		if got != (under && alone.MatchString(rest)) || got && !strings.HasPrefix(rest, "/") {
			t.Errorf("%q under %q, as %s: a match on %q is %t", text, start, whole, path, got)
		}
	})
}

func FuzzChecksBuildersAndCopiesAgreeOnARule(f *testing.F) {
	for flags := range uint8(16) {
		f.Add(flags, "/a", "", "/b", "X-Lane", " fast ", "Inner.Example", "other", "", int32(3))
		f.Add(flags, "/", "/v1/.+", "", "", "", "", "", "", int32(0))
		f.Add(flags, "/a/", "", "", "method", "5%", "", "", "InferencePool", int32(1))
		f.Add(flags, "a", "(", "b", "host", "", "*.a", "A", "a b", int32(-1))
	}
	f.Fuzz(func(t *testing.T, flags uint8, path, text, rewrite, header, value, host, namespace, kind string, weight int32) {
		describe := func() routing.Route {
			second := routing.Backend{Name: "second", Port: 81, Namespace: namespace, Kind: kind, Weight: weight}
			if kind != "" {
				second.Group = "a.example"
			}
			rule := routing.Rule{
				Prefix: path, Exact: flags&1 != 0, ForwardBarePath: flags&2 != 0, Regex: text, Rewrite: rewrite, RewriteHost: host,
				Backends: []routing.Backend{weighted("first"), second}[flags>>2&1:],
			}
			if header != "" {
				rule.MatchHeaders = map[string]string{header: value}
			}
			return routing.Route{Name: "lab", Hosts: []string{"own.example"}, Gateways: []string{"Edge/B", "edge/a"}[:flags>>3&1*2], Rules: []routing.Rule{rule}}
		}
		virtualServices.agreesWithChecks(t, describe, routing.Settings{UseIstio: true})
		httpRoutes.agreesWithChecks(t, describe, routing.Settings{UseGatewayAPI: true})
	})
}

func (b backEnd[T]) agreesWithChecks(t *testing.T, describe func() routing.Route, on routing.Settings) {
	route := describe()
	desired, err := b.build("team", route, routing.DefaultSettings())
	if fmt.Sprint(route) != fmt.Sprint(describe()) {
		t.Errorf("the builder changed its input to %+v", route)
	}
	if whole, alone := route.Check(on), route.Rules[0].Check(on); fmt.Sprint(whole) != fmt.Sprint(err) || (alone == nil) != (err == nil) {
		t.Fatalf("%+v: the builder gives %v, Route.Check %v, and Rule.Check %v", route, err, whole, alone)
	}
	if err != nil {
		if !strings.Contains(err.Error(), "rules[0].") {
			t.Errorf("the error names no field: %v", err)
		}
		return
	}
	target := b.mustBuild(t, regexRoute())
	target.SetName(desired.GetName())
	differed := asYAML(t, desired) != asYAML(t, target)
	if b.copy(desired, target) != differed || asYAML(t, desired) != asYAML(t, target) || b.copy(b.mustBuild(t, describe()), target) {
		t.Errorf("%+v: want one update, to the desired object, and no second:\n%s", route, asYAML(t, target))
	}
}
