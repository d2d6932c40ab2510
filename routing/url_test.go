package routing_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestURL(t *testing.T) {
	anyHost, own := []string{"*"}, all(hosts("own.example"), prefix("/a"))
	for _, test := range []struct {
		change   change
		settings routing.Settings
		want     string
	}{
		{prefix("/a"), routing.DefaultSettings(), "/a/"},
		{prefix("/a"), routing.Settings{Hosts: anyHost, RedirectScheme: "https", RedirectPort: 8443}, "/a/"},
		{all(prefix("/a/"), forward), routing.DefaultSettings(), "/a"},
		{all(prefix("/a"), exact), routing.DefaultSettings(), "/a"},
		{all(prefix("/a/"), exact), routing.DefaultSettings(), "/a/"},
		{all(prefix("/a"), regex("/b+")), routing.DefaultSettings(), "/a/"},
		{all(prefix("/a"), and(prefix("/a/deeper"))), routing.DefaultSettings(), "/a/"},
		{prefix("/a:b/it's(*)!"), routing.DefaultSettings(), "/a:b/it's(*)!/"},
		{all(ownRoot, forward), routing.DefaultSettings(), "http://own.example/"},
		{func(r *routing.Route, _ *routing.Rule) { *r = routing.Route{} }, routing.Settings{}, ""},

		{prefix("/a"), routing.Settings{Hosts: []string{"*.b.example", " Z.Example ", "a.example"}}, "http://z.example/a/"},
		{prefix("/a"), routing.Settings{Hosts: anyHost, SharedHosts: []string{"kubeflow.example"}}, "http://kubeflow.example/a/"},
		{prefix("/a"), routing.Settings{Hosts: []string{"*.b.example"}, SharedHosts: []string{"unserved.example"}}, "/a/"},
		{all(prefix("/a"), hosts("*.own.example", "WWW.own.example")), routing.DefaultSettings(), "http://www.own.example/a/"},
		{all(prefix("/a"), hosts("*.own.example")), routing.Settings{Hosts: []string{"kubeflow.example"}}, "/a/"},

		{own, routing.Settings{RedirectScheme: "https"}, "https://own.example/a/"},
		{own, routing.Settings{RedirectScheme: "https", RedirectPort: 443}, "https://own.example/a/"},
		{own, routing.Settings{RedirectScheme: "https", RedirectPort: 8443}, "https://own.example:8443/a/"},
		{own, routing.Settings{RedirectScheme: "http", RedirectPort: 443}, "http://own.example:443/a/"},
		{own, routing.Settings{RedirectPort: 443}, "https://own.example/a/"},
		{own, routing.Settings{RedirectPort: 80}, "http://own.example/a/"},
	} {
		if got := (refusal{change: test.change}).route().URL(test.settings); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
