package gateways

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/hostname"
)

// Address is where a gateway serves a route. Host may be "*", or start with "*.".
type Address struct {
	TLS  bool
	Host string
	Port int
}

func (a Address) String() string {
	if a.TLS {
		return fmt.Sprintf("https://%s:%d", a.Host, a.Port)
	}
	return fmt.Sprintf("http://%s:%d", a.Host, a.Port)
}

// IstioKey resolves an entry of a VirtualService's gateways, as Istio does.
func IstioKey(entry, namespace string) client.ObjectKey {
	if home, name, qualified := strings.Cut(entry, "/"); qualified {
		return client.ObjectKey{Namespace: cmp.Or(strings.TrimPrefix(home, "."), namespace), Name: name}
	}
	if parts := strings.Split(entry, "."); len(parts) > 1 {
		return client.ObjectKey{Namespace: parts[1], Name: parts[0]}
	}
	return client.ObjectKey{Namespace: namespace, Name: entry}
}

// OfIstio returns where the Gateway serves a VirtualService that has the namespace and hosts.
func OfIstio(gateway *istiov1.Gateway, namespace string, hosts []string) []Address {
	var served, redirected []Address
	for _, server := range gateway.Spec.GetServers() {
		protocol, tls := strings.ToUpper(server.GetPort().GetProtocol()), server.GetTls()
		endsTLS := protocol == "HTTPS" && tls.GetMode() != istioapi.ServerTLSSettings_PASSTHROUGH && tls.GetMode() != istioapi.ServerTLSSettings_AUTO_PASSTHROUGH
		if !endsTLS && !slices.Contains([]string{"HTTP", "HTTP2", "GRPC", "GRPC-WEB"}, protocol) {
			continue
		}
		for _, entry := range server.GetHosts() {
			from, host, qualified := strings.Cut(entry, "/")
			if !qualified {
				from, host = "*", entry
			}
			if from != "*" && from != namespace && (from != "." || gateway.Namespace != namespace) {
				continue
			}
			addresses := intersect(Address{endsTLS, strings.ToLower(host), int(server.GetPort().GetNumber())}, hosts)
			if tls.GetHttpsRedirect() && !endsTLS {
				redirected = append(redirected, addresses...)
			} else {
				served = append(served, addresses...)
			}
		}
	}
	// A server that redirects to HTTPS serves routes only behind a load balancer that ends TLS.
	if len(served) == 0 {
		return redirected
	}
	return served
}

// OfListener returns where the listener serves an HTTPRoute that it admits, and that has the hosts.
func OfListener(listener gatewayv1.Listener, hosts []string) []Address {
	if listener.Protocol != gatewayv1.HTTPProtocolType && listener.Protocol != gatewayv1.HTTPSProtocolType {
		return nil
	}
	return intersect(Address{listener.Protocol == gatewayv1.HTTPSProtocolType, string(ptr.Deref(listener.Hostname, "*")), int(listener.Port)}, hosts)
}

// intersect keeps the narrower of the server's host and each of the route's, if one covers the other.
func intersect(server Address, hosts []string) (addresses []Address) {
	for _, host := range hosts {
		if hostname.Covers(host, server.Host) {
			addresses = append(addresses, server)
		} else if hostname.Covers(server.Host, host) {
			addresses = append(addresses, Address{server.TLS, host, server.Port})
		}
	}
	return addresses
}
