//go:build istio

package xds

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	tcpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/tcp_proxy/v3"
)

const (
	httpManager = "envoy.filters.network.http_connection_manager"
	// tunnelListener gets what arrives in an HBONE tunnel.
	tunnelListener = "main_internal"
	// passthrough is the cluster for an address that the proxy knows no Service for.
	passthrough = "PassthroughCluster"
)

func isHTTP(chain *listenerv3.FilterChain) bool { return named(chain.Filters, httpManager) != nil }

// tcpCluster returns the cluster of the listener's chain for any port, or "".
func tcpCluster(listener *listenerv3.Listener) string {
	proxy := &tcpv3.TcpProxy{}
	for _, chain := range listener.GetFilterChains() {
		if filter := named(chain.Filters, "envoy.filters.network.tcp_proxy"); filter != nil && chain.GetFilterChainMatch().GetDestinationPort() == nil {
			must(filter.GetTypedConfig().UnmarshalTo(proxy))
		}
	}
	return proxy.GetCluster()
}

// ingressChain picks by TLS and server name.
func ingressChain(listener *listenerv3.Listener, request Request) *listenerv3.FilterChain {
	chains := slices.DeleteFunc(slices.Clone(listener.GetFilterChains()), func(chain *listenerv3.FilterChain) bool {
		return request.TLS != (chain.TransportSocket != nil)
	})
	return bestForHost(chains, request.Host, func(chain *listenerv3.FilterChain) []string {
		if names := chain.GetFilterChainMatch().GetServerNames(); len(names) > 0 {
			return names
		}
		return []string{"*"}
	})
}

// bestForHost prefers the host's own name, and then the longest wildcard.
func bestForHost[T any](choices []*T, host string, patternsOf func(*T) []string) (best *T) {
	longest := -1
	for _, choice := range choices {
		for _, pattern := range patternsOf(choice) {
			if pattern == host {
				return choice
			}
			if suffix, wildcard := strings.CutPrefix(pattern, "*"); wildcard && strings.HasSuffix(host, suffix) && len(suffix) > longest {
				best, longest = choice, len(suffix)
			}
		}
	}
	return best
}

// waypointChain returns the chain of the Service that has the call's address.
func (w *walk) waypointChain(proxy *envoy, in call) *listenerv3.FilterChain {
	for _, service := range w.services {
		if service.Spec.ClusterIP == in.ip && in.hbone {
			name := fmt.Sprintf("inbound-vip|%d|http|%s.%s.svc.cluster.local", in.port, service.Name, service.Namespace)
			return named(named(proxy.listeners, tunnelListener).GetFilterChains(), name)
		}
	}
	return nil
}

// sidecarChain prefers a chain for the port to one for any port.
func sidecarChain(proxy *envoy, in call) *listenerv3.FilterChain {
	listener, transport := "virtualInbound", "raw_buffer"
	if in.hbone {
		listener = tunnelListener
	} else if in.identity != "" {
		transport = "tls"
	}
	for _, port := range []int{in.port, 0} {
		for _, chain := range named(proxy.listeners, listener).GetFilterChains() {
			match := chain.GetFilterChainMatch()
			if isHTTP(chain) && int(match.GetDestinationPort().GetValue()) == port && (in.hbone || match.GetTransportProtocol() == transport) {
				return chain
			}
		}
	}
	return nil
}

// endpointOf returns the call to a cluster's first endpoint, by a proxy that has the identity.
func (e *envoy) endpointOf(name, identity string) (call, bool) {
	cluster := named(e.clusters, name)
	if cluster == nil {
		return call{}, false
	}
	if cluster.GetType() != clusterv3.Cluster_EDS {
		giveUp("cluster %s is of type %s", name, cluster.GetType())
	}
	for _, locality := range fetchNamed(e, e.endpoints, cluster.GetEdsClusterConfig().GetServiceName()).GetEndpoints() {
		if len(locality.LbEndpoints) == 0 {
			continue
		}
		endpoint := locality.LbEndpoints[0]
		metadata := endpoint.GetMetadata().GetFilterMetadata()
		if tunnel := metadata["envoy.filters.listener.original_dst"].GetFields(); tunnel != nil {
			to, err := netip.ParseAddrPort(tunnel["local"].GetStringValue())
			must(err)
			via, _, _ := strings.Cut(tunnel["waypoint"].GetStringValue(), ":")
			return call{ip: to.Addr().String(), port: int(to.Port()), via: via, identity: identity, hbone: true}, true
		}
		to := endpoint.GetEndpoint().GetAddress().GetSocketAddress()
		if metadata["envoy.transport_socket_match"].GetFields()["tlsMode"].GetStringValue() != "istio" || named(cluster.TransportSocketMatches, "tlsMode-istio") == nil {
			identity = ""
		}
		return call{ip: to.GetAddress(), port: int(to.GetPortValue()), identity: identity}, true
	}
	return call{}, false
}
