package routing_test

import (
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/http/httpguts"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// The pattern of a host name in the HTTPRoute CRD.
var gatewayHostname = regexp.MustCompile(`^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

func FuzzAcceptedSettingsGiveBothRoutes(f *testing.F) {
	var names []string
	all := flag.NewFlagSet("", flag.ContinueOnError)
	if err := new(routing.Settings).BindFlags(all); err != nil {
		f.Fatal(err)
	}
	all.VisitAll(func(defined *flag.Flag) { names = append(names, defined.Name) })
	for i := range names {
		for _, text := range []string{"", "a", "A.example.", "ns/name", "./Name", "*.a.example, a.example,*", "10.0.0.1", "443", "https", "false", "mesh", "a:1"} {
			f.Add(uint8(i), text, "", "", "")
		}
	}
	f.Add(uint8(0), "", "a.example,*.example", "kubeflow/kubeflow-gateway", "443")
	f.Add(uint8(0), "", "*, *", "mesh", "-1")
	f.Fuzz(func(t *testing.T, which uint8, text, routeHosts, gateways, port string) {
		name := names[int(which)%len(names)]
		others := []string{
			"--use-gateway-api", "--ambient-waypoint=mesh/waypoint", "--route-hosts=" + routeHosts, "--istio-gateway=" + gateways, "--route-redirect-port=" + port,
		}
		// If these are bad, the error need not name the setting that is varied.
		if _, err := readSettings(t, others...); err != nil {
			others = others[:2]
		}
		read := func(text string) (routing.Settings, error) {
			return readSettings(t, append(slices.Clip(others), "--"+name+"="+text)...)
		}
		settings, err := read(text)
		if padded, paddedErr := read(" " + text + "\r\n"); (err == nil) != (paddedErr == nil) || !cmp.Equal(settings, padded) {
			t.Errorf("spaces around --%s=%q change the result: %v, %v", name, text, err, paddedErr)
		}
		if err != nil {
			if !strings.Contains(err.Error(), "-"+name) {
				t.Errorf("the error for --%s=%q does not name it: %v", name, text, err)
			}
			return
		}
		route := routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab/", Service: "lab", Port: 80}}}
		service, serviceErr := routing.BuildVirtualService("team", route, settings)
		httpRoute, routeErr := routing.BuildHTTPRoute("team", route, settings)
		if serviceErr != nil || routeErr != nil {
			t.Fatalf("--%s=%q is accepted, and then refused: %v, %v", name, text, serviceErr, routeErr)
		}
		if len(service.Spec.Gateways) == 0 {
			t.Errorf("%+v gives a VirtualService without a gateway", settings)
		}
		hosts := []string{"*"}
		if len(httpRoute.Spec.Hostnames) > 0 {
			hosts = nil
		}
		for _, host := range httpRoute.Spec.Hostnames {
			if hosts = append(hosts, string(host)); !gatewayHostname.MatchString(string(host)) {
				t.Errorf("--%s=%q gives the host name %q", name, text, host)
			}
		}
		if !slices.Equal(hosts, service.Spec.Hosts) {
			t.Errorf("--%s=%q gives an HTTPRoute for %q and a VirtualService for %q", name, text, hosts, service.Spec.Hosts)
		}
	})
}

func FuzzAnAcceptedHeaderIsTheSameTextOnBothBackEnds(f *testing.F) {
	for _, header := range [][2]string{
		{"X-Root", " /a/ "}, {"Kubeflow_UserID", "a"}, {" HOST", "a"}, {"a", "%REQ(cookie)%"}, {"a", "b\r\nc: d"}, {":path", "/"}, {"a", ""}, {"\u212Aubeflow-userid", "é"},
	} {
		f.Add(header[0], header[1])
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		route := routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab/", Service: "lab", Port: 80, Headers: routing.Headers{Set: map[string]string{name: value}}}}}
		service, serviceErr := routing.BuildVirtualService("team", route, routing.DefaultSettings())
		httpRoute, routeErr := routing.BuildHTTPRoute("team", route, routing.DefaultSettings())
		if serviceErr != nil {
			if routeErr == nil || !strings.Contains(serviceErr.Error(), "rules[0].headers.set[") {
				t.Errorf("%q: %q gives the errors %v and %v", name, value, serviceErr, routeErr)
			}
			return
		}
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) ||
			slices.Contains([]string{"kubeflow-userid", "kubeflow-groups", "host"}, strings.ReplaceAll(name, "_", "-")) {
			t.Errorf("%q: %q is accepted", name, value)
		}
		if set := service.Spec.Http[0].Headers.Request.Set; !maps.Equal(set, map[string]string{name: strings.ReplaceAll(value, "%", "%%")}) {
			t.Errorf("%q: %q becomes %q in a VirtualService", name, value, set)
		}
		if routeErr == nil {
			set := httpRoute.Spec.Rules[1].Filters[0].RequestHeaderModifier.Set
			if len(set) != 1 || string(set[0].Name) != name || set[0].Value != value || strings.Contains(value, "%") {
				t.Errorf("%q: %q becomes %q in an HTTPRoute", name, value, set)
			}
		}
	})
}
