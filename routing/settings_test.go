package routing_test

import (
	"errors"
	"flag"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// readSettings takes NAME=value and --flag, as a process does.
func readSettings(t *testing.T, given ...string) (routing.Settings, error) {
	t.Helper()
	var args []string
	for _, setting := range given {
		if name, value, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "-") {
			args = append(args, setting)
		} else {
			t.Setenv(name, value)
		}
	}
	settings, flags := routing.DefaultSettings(), flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	err := errors.Join(settings.BindFlags(flags), flags.Parse(args), settings.Validate())
	return settings, err
}

func TestSettings(t *testing.T) {
	for name, test := range map[string]struct {
		given []string
		want  func(*routing.Settings)
	}{
		"empty is unset":  {[]string{"USE_ISTIO=", "ISTIO_GATEWAY= ", "ROUTE_REDIRECT_PORT=", "--cluster-domain="}, func(*routing.Settings) {}},
		"case and spaces": {[]string{"USE_ISTIO= FALSE\r\n", "USE_GATEWAY_API=tRuE"}, func(s *routing.Settings) { s.UseIstio, s.UseGatewayAPI = false, true }},
		"a flag wins":     {[]string{"USE_ISTIO=true", "--use-istio=False", "--use-gateway-api"}, func(s *routing.Settings) { s.UseIstio, s.UseGatewayAPI = false, true }},
		"lists": {[]string{"ISTIO_GATEWAY=a/b , c,", "ISTIO_HOST=a.example,*.b"}, func(s *routing.Settings) {
			s.IstioGateways, s.Hosts = []string{"a/b", "c"}, []string{"a.example", "*.b"}
		}},
		"ISTIO_HOSTS":        {[]string{"ISTIO_HOST=*", "ISTIO_HOSTS=a.example"}, func(s *routing.Settings) { s.Hosts = []string{"a.example"} }},
		"our own name first": {[]string{"ISTIO_HOSTS=a.example", "ROUTE_HOSTS=b.example"}, func(s *routing.Settings) { s.Hosts = []string{"b.example"} }},
		"the experimental names": {
			[]string{"EXPERIMENTAL_USE_GATEWAY_API=true", "EXPERIMENTAL_K8S_GATEWAY_NAME=a", "EXPERIMENTAL_K8S_GATEWAY_NAMESPACE=b", "K8S_GATEWAY_SECTION=c"},
			func(s *routing.Settings) {
				s.UseGatewayAPI, s.GatewayName, s.GatewayNamespace, s.GatewaySection = true, "a", "b", "c"
			},
		},
		"the gateway's features": {
			[]string{"K8S_GATEWAY_FEATURES= httprouterequesttimeout = FALSE, HTTPRoutePathRewrite=true,", "REMOVE_VIRTUAL_SERVICES=True"},
			func(s *routing.Settings) {
				s.GatewayFeatures, s.RemoveVirtualServices = map[string]bool{"HTTPRouteRequestTimeout": false, "HTTPRoutePathRewrite": true}, true
			},
		},
		"authorization": {[]string{"ROUTE_REMOVE_AUTHORIZATION=True", "--require-mesh-authorization"}, func(s *routing.Settings) {
			s.RemoveAuthorization, s.RequireMeshAuthorization = true, true
		}},
		"central routes": {[]string{"HTTPROUTE_NAMESPACE= Routes "}, func(s *routing.Settings) { s.HTTPRouteNamespace = "routes" }},
		"redirects and the domain": {
			[]string{"ROUTE_REDIRECT_SCHEME=HTTPS", "ROUTE_REDIRECT_PORT= 443", "CLUSTER_DOMAIN=Corp.Example."},
			func(s *routing.Settings) {
				s.RedirectScheme, s.RedirectPort, s.ClusterDomain = "https", 443, "corp.example"
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := routing.DefaultSettings()
			test.want(&want)
			got, err := readSettings(t, test.given...)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}

func TestABadSettingIsNamedWithWhatItTakes(t *testing.T) {
	for _, given := range [][]string{
		{"USE_ISTIO=yes"}, {"EXPERIMENTAL_USE_GATEWAY_API=on"}, {"ISTIO_GATEWAY=a/b/c"}, {"ISTIO_GATEWAY=,"}, {"ISTIO_GATEWAY=mesh"},
		{"K8S_GATEWAY_NAME=kubeflow/gateway"}, {"K8S_GATEWAY_NAMESPACE=a.b"}, {"K8S_GATEWAY_SECTION=a b"},
		{"K8S_GATEWAY_FEATURES=HTTPRoutePathRewrite"}, {"K8S_GATEWAY_FEATURES=Timeouts=false"}, {"REMOVE_VIRTUAL_SERVICES=now"}, {"HTTPROUTE_NAMESPACE=a.b"},
		{"ROUTE_HOSTS=https://a.example"}, {"ROUTE_HOSTS=,"}, {"ROUTE_HOSTS=192.0.2.1", "USE_GATEWAY_API=true"},
		{"ROUTE_REMOVE_AUTHORIZATION=yes"}, {"REQUIRE_MESH_AUTHORIZATION=strict"},
		{"ROUTE_REDIRECT_SCHEME=ftp"}, {"ROUTE_REDIRECT_PORT=http"}, {"ROUTE_REDIRECT_PORT=65536"}, {"CLUSTER_DOMAIN=a_b"}, {"ROUTE_IDENTITY_HEADERS=a:b"},
	} {
		t.Run(given[0], func(t *testing.T) {
			name, _, _ := strings.Cut(given[0], "=")
			if _, err := readSettings(t, given...); err == nil || !strings.HasPrefix(err.Error(), name+" ") || !strings.Contains(err.Error(), "it takes") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestBindFlagsBesideAFlagOfTheSameName(t *testing.T) {
	newFlags := func() (*flag.FlagSet, *string) {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		return flags, flags.String("cluster-domain", "", "")
	}
	settings := routing.DefaultSettings()
	flags, _ := newFlags()
	wantError(t, settings.BindFlags(flags), `the flag --cluster-domain is defined already; pass "cluster-domain"`)
	flags, _ = newFlags()
	wantError(t, settings.BindFlags(flags, "cluster-domain", "clusterdomain"), `except names "clusterdomain"`)

	t.Setenv("CLUSTER_DOMAIN", "variable.example")
	flags, own := newFlags()
	err := errors.Join(settings.BindFlags(flags, "cluster-domain"), flags.Parse([]string{"--cluster-domain=own.example", "--use-gateway-api"}))
	if err != nil || *own != "own.example" || settings.ClusterDomain != "variable.example" || !settings.UseGatewayAPI {
		t.Errorf("got %v, with the program's flag %q and %+v", err, *own, settings)
	}
	wantError(t, envflag.Var(flags, own, envflag.String, "cluster-domain", ""), "the flag --cluster-domain is defined already")
}
