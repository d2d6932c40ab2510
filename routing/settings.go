package routing

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

// Settings are the operator's choices, which hold for every route. Start from [DefaultSettings].
type Settings struct {
	// UseIstio publishes VirtualServices. Default true.
	UseIstio bool
	// UseGatewayAPI publishes HTTPRoutes, whether or not UseIstio is on. Default false.
	UseGatewayAPI bool
	// IstioGateways are a VirtualService's gateways. Default kubeflow/kubeflow-gateway.
	IstioGateways []string
	// GatewayName and GatewayNamespace name an HTTPRoute's parent. Default kubeflow-gateway in kubeflow.
	GatewayName, GatewayNamespace string
	// GatewaySection picks one listener of that Gateway. Default all.
	GatewaySection string
	// GatewayFeatures says which optional features that Gateway has, by names such as
	// HTTPRouteRequestTimeout. For one that is not named, a publisher goes by the GatewayClass if that
	// lists its features. Default all of them.
	GatewayFeatures map[string]bool
	// HTTPRouteNamespace holds every HTTPRoute, so that the Gateway need not admit the owners' namespaces.
	// Tenants must not be able to write there. Default each owner's.
	HTTPRouteNamespace string
	// RemoveVirtualServices has a publisher with UseIstio off remove its VirtualServices at once, and
	// not wait until HTTPRoutes serve the same hosts and ports. Default false.
	RemoveVirtualServices bool
	// Hosts are the hosts of a route that has none of its own. Default "*".
	Hosts []string
	// SharedHosts are more hosts that no route may call its own, such as the dashboard's when Hosts is
	// "*". Default none.
	SharedHosts []string
	// RedirectScheme and RedirectPort go into every redirect. Default the request's.
	RedirectScheme string
	RedirectPort   int32
	// ClusterDomain ends the DNS name of a Service. Default cluster.local.
	ClusterDomain string
	// IdentityHeaders cannot be changed by a route, besides kubeflow-userid and kubeflow-groups.
	IdentityHeaders []string
	// RemoveAuthorization has every rule remove the visitor's Authorization header, which behind Kubeflow's
	// gateway is a login token. A value that the rule itself sets or adds is still sent. Default false.
	RemoveAuthorization bool
	// RequireMeshAuthorization has a publisher give no route to a Service in a Kubeflow profile unless
	// Istio checks the requests to each of its ports. Package ambient lists the RBAC permissions. Default false.
	RequireMeshAuthorization bool
	// Waypoint turns on ambient authorization. It is "namespace/name", or "./name" for a waypoint of
	// that name in each route's own namespace. Default none.
	Waypoint string
	// WaypointServiceAccount is the ServiceAccount of the waypoint's pods. Default the waypoint's name.
	WaypointServiceAccount string
	// TrustDomain starts every identity in the mesh. Default cluster.local.
	TrustDomain string
	// RootNamespace is where Istio's mesh-wide policies are. Default istio-system.
	RootNamespace string
}

// DefaultSettings returns the settings that fit a stock Kubeflow installation.
func DefaultSettings() Settings {
	return Settings{
		UseIstio:         true,
		IstioGateways:    []string{"kubeflow/kubeflow-gateway"},
		GatewayName:      "kubeflow-gateway",
		GatewayNamespace: "kubeflow",
		Hosts:            []string{anyHost},
		ClusterDomain:    "cluster.local",
		TrustDomain:      "cluster.local",
		RootNamespace:    "istio-system",
	}
}

// BindFlags reads the environment into s, and defines a flag for each setting that overrides it.
// The error names each variable that cannot be parsed. Call [Settings.Validate] after parsing flags.
//
// If your program has a flag of the same name, such as "cluster-domain", list it in except and set that
// field yourself. Its variable is still read. Any other clash is an error.
func (s *Settings) BindFlags(flags *flag.FlagSet, except ...string) error {
	ours := flag.NewFlagSet("", flag.ContinueOnError)
	errs := []error{s.defineFlags(ours)}
	for _, name := range except {
		if ours.Lookup(name) == nil {
			errs = append(errs, fmt.Errorf("except names %q, which is not a flag of the routing settings", name))
		}
	}
	ours.VisitAll(func(setting *flag.Flag) {
		switch {
		case slices.Contains(except, setting.Name):
		case flags.Lookup(setting.Name) != nil:
			errs = append(errs, fmt.Errorf("the flag --%s is defined already; pass %[1]q to BindFlags to keep yours", setting.Name))
		default:
			flags.Var(setting.Value, setting.Name, setting.Usage)
		}
	})
	return errors.Join(errs...)
}

func (s *Settings) defineFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &s.UseIstio, envflag.Bool, "use-istio", "Publish Istio VirtualServices.", "USE_ISTIO"),
		envflag.Var(flags, &s.UseGatewayAPI, envflag.Bool, "use-gateway-api", "Publish Gateway API HTTPRoutes.",
			"USE_GATEWAY_API", "EXPERIMENTAL_USE_GATEWAY_API"),
		envflag.Var(flags, &s.IstioGateways, lists.Split, "istio-gateway", "Istio Gateways as namespace/name, comma-separated.", "ISTIO_GATEWAY"),
		envflag.Var(flags, &s.GatewayName, envflag.String, "k8s-gateway-name", "Name of the HTTPRoutes' Gateway.",
			"K8S_GATEWAY_NAME", "EXPERIMENTAL_K8S_GATEWAY_NAME"),
		envflag.Var(flags, &s.GatewayNamespace, envflag.String, "k8s-gateway-namespace", "Namespace of the HTTPRoutes' Gateway.",
			"K8S_GATEWAY_NAMESPACE", "EXPERIMENTAL_K8S_GATEWAY_NAMESPACE"),
		envflag.Var(flags, &s.GatewaySection, envflag.String, "k8s-gateway-section", "Listener of that Gateway; all if unset.", "K8S_GATEWAY_SECTION"),
		envflag.Var(flags, &s.GatewayFeatures, parseFeatures, "k8s-gateway-features",
			"Optional features of that Gateway as Name=true or Name=false, comma-separated; its class's if unset.", "K8S_GATEWAY_FEATURES"),
		envflag.Var(flags, &s.HTTPRouteNamespace, lowerCase, "httproute-namespace", "Namespace of all HTTPRoutes; each owner's if unset.", "HTTPROUTE_NAMESPACE"),
		envflag.Var(flags, &s.RemoveVirtualServices, envflag.Bool, "remove-virtual-services",
			"Without --use-istio, remove VirtualServices even where no HTTPRoute serves in their place.", "REMOVE_VIRTUAL_SERVICES"),
		envflag.Var(flags, &s.Hosts, lists.Split, "route-hosts", "Hosts that routes answer on, comma-separated.",
			"ROUTE_HOSTS", "ISTIO_HOSTS", "ISTIO_HOST"),
		envflag.Var(flags, &s.SharedHosts, lists.Split, "route-shared-hosts",
			`More hosts on which no route may take "/", comma-separated.`, "ROUTE_SHARED_HOSTS"),
		envflag.Var(flags, &s.RedirectScheme, lowerCase, "route-redirect-scheme", "Scheme of redirects; the request's if unset.", "ROUTE_REDIRECT_SCHEME"),
		envflag.Var(flags, &s.RedirectPort, envflag.Positive[int32], "route-redirect-port", "Port of redirects; the request's if unset.", "ROUTE_REDIRECT_PORT"),
		envflag.Var(flags, &s.ClusterDomain, domainName, "cluster-domain", "DNS domain of the cluster.", "CLUSTER_DOMAIN"),
		envflag.Var(flags, &s.IdentityHeaders, lists.Split, "route-identity-headers",
			"Headers that no route may change, besides Kubeflow's, comma-separated.", "ROUTE_IDENTITY_HEADERS"),
		envflag.Var(flags, &s.RemoveAuthorization, envflag.Bool, "route-remove-authorization",
			"Remove the visitor's Authorization header from each request.", "ROUTE_REMOVE_AUTHORIZATION"),
		envflag.Var(flags, &s.RequireMeshAuthorization, envflag.Bool, "require-mesh-authorization",
			"In a Kubeflow profile, give no route to a pod whose requests Istio does not check.", "REQUIRE_MESH_AUTHORIZATION"),
		envflag.Var(flags, &s.Waypoint, qualifiedName, "ambient-waypoint",
			"Waypoint that authorizes requests, as namespace/name, or ./name for one in each namespace; off if unset.", "AMBIENT_WAYPOINT"),
		envflag.Var(flags, &s.WaypointServiceAccount, lowerCase, "ambient-waypoint-service-account",
			"ServiceAccount of that waypoint; its name if unset.", "AMBIENT_WAYPOINT_SERVICE_ACCOUNT"),
		envflag.Var(flags, &s.TrustDomain, domainName, "istio-trust-domain", "Trust domain of the mesh.", "ISTIO_TRUST_DOMAIN"),
		envflag.Var(flags, &s.RootNamespace, lowerCase, "istio-root-namespace", "Namespace of Istio's mesh-wide policies.", "ISTIO_ROOT_NAMESPACE"),
	)
}

func lowerCase(text string) (string, error) { return strings.ToLower(text), nil }

func domainName(text string) (string, error) { return lowerCase(strings.TrimSuffix(text, ".")) }

func qualifiedName(text string) (string, error) {
	if namespace, name, found := strings.Cut(text, "/"); found {
		text = strings.TrimSpace(namespace) + "/" + strings.TrimSpace(name)
	}
	return lowerCase(text)
}

// Validate returns an error that names each bad setting and what it takes, or nil.
func (s Settings) Validate() error {
	var errs []error
	require := func(ok bool, variable string, value any, takes string) {
		if !ok {
			name := strings.ToLower(strings.ReplaceAll(variable, "_", "-"))
			errs = append(errs, fmt.Errorf("%s (--%s) is %q: it takes %s", variable, name, fmt.Sprint(value), takes))
		}
	}
	isName := func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
	isNamespace := func(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

	require(len(s.IstioGateways) > 0 || !s.UseIstio, "ISTIO_GATEWAY", "", "at least one gateway")
	for _, gateway := range s.IstioGateways {
		namespace, name, qualified := strings.Cut(gateway, "/")
		require(isName(gateway) || qualified && isNamespace(namespace) && isName(name), "ISTIO_GATEWAY", gateway, "namespace/name, in lower case")
		require(gateway != meshGateway || !slices.Contains(s.Hosts, anyHost), "ISTIO_GATEWAY", gateway, `"mesh" only when ROUTE_HOSTS is not "*"`)
	}
	require(isName(s.GatewayName), "K8S_GATEWAY_NAME", s.GatewayName, "the name of a Gateway, without its namespace")
	require(isNamespace(s.GatewayNamespace), "K8S_GATEWAY_NAMESPACE", s.GatewayNamespace, "the name of a namespace")
	require(s.GatewaySection == "" || isName(s.GatewaySection), "K8S_GATEWAY_SECTION", s.GatewaySection, "the name of a listener")
	require(s.HTTPRouteNamespace == "" || isNamespace(s.HTTPRouteNamespace), "HTTPROUTE_NAMESPACE", s.HTTPRouteNamespace, "the name of a namespace")
	for _, name := range slices.Sorted(maps.Keys(s.GatewayFeatures)) {
		require(slices.Contains(feature.All, name), "K8S_GATEWAY_FEATURES", name, "the names "+strings.Join(feature.All, ", "))
	}

	require(len(s.Hosts) > 0, "ROUTE_HOSTS", "", `at least one host, or "*"`)
	require(len(s.Hosts) <= httpRouteMaxItems || !s.UseGatewayAPI, "ROUTE_HOSTS", s.Hosts, "at most 16 hosts for HTTPRoutes")
	for _, host := range s.Hosts {
		host = canonicalName(host)
		require(host == anyHost || isHostName(host), "ROUTE_HOSTS", host, `"*", or DNS names without a port, each optionally after "*."`)
		require(!isIP(host) || !s.UseGatewayAPI, "ROUTE_HOSTS", host, "no IP address for HTTPRoutes")
	}
	for _, host := range s.SharedHosts {
		require(isHostName(canonicalName(host)), "ROUTE_SHARED_HOSTS", host, `DNS names without a port, each optionally after "*."`)
	}
	require(slices.Contains([]string{"", "http", "https"}, s.RedirectScheme), "ROUTE_REDIRECT_SCHEME", s.RedirectScheme, "http or https")
	require(s.RedirectPort >= 0 && s.RedirectPort <= 65535, "ROUTE_REDIRECT_PORT", s.RedirectPort, "a port from 1 to 65535")
	require(isName(s.ClusterDomain), "CLUSTER_DOMAIN", s.ClusterDomain, "a DNS name")
	for _, header := range s.IdentityHeaders {
		require(httpguts.ValidHeaderFieldName(header), "ROUTE_IDENTITY_HEADERS", header, "HTTP header names")
	}
	if s.Waypoint != "" {
		namespace, name, _ := strings.Cut(s.Waypoint, "/")
		// The name becomes the value of a label.
		require((namespace == "." || isNamespace(namespace)) && isName(name) && len(name) <= validation.LabelValueMaxLength, "AMBIENT_WAYPOINT", s.Waypoint,
			"namespace/name, or ./name for a waypoint in each namespace, with a name of at most 63 characters")
		require(s.WaypointServiceAccount == "" || isName(s.WaypointServiceAccount), "AMBIENT_WAYPOINT_SERVICE_ACCOUNT", s.WaypointServiceAccount,
			"the name of a ServiceAccount, without its namespace")
		require(isName(s.TrustDomain), "ISTIO_TRUST_DOMAIN", s.TrustDomain, "a DNS name")
		require(isNamespace(s.RootNamespace), "ISTIO_ROOT_NAMESPACE", s.RootNamespace, "the name of a namespace")
	}
	return errors.Join(errs...)
}
