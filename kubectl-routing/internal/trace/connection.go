package trace

import (
	"context"
	"net/http"

	securityapi "istio.io/api/security/v1beta1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/netpol"
)

const (
	tunnelPort = 15008

	reasonBlocked = "BlockedByNetworkPolicy"
)

// checkConnection asks whether one pod can connect to the next. The caller is nil if it is not known.
// It says why the connection is in plain text, or returns "".
func (w *walk) checkConnection(ctx context.Context, s server, caller, pod *corev1.Pod, receiver mesh.Receiver) (plainBecause string) {
	port := s.targetPortOf(pod)
	ports := []int32{port}
	switch {
	case caller == nil:
	case receiver == mesh.Tunnel:
		ports = []int32{tunnelPort}
	case receiver == mesh.Sidecar && takesTunnels(pod):
		ports = append(ports, tunnelPort) // which one depends on istiod's settings
	}
	w.step(stepNetwork, func(r *Report) string { return w.checkNetwork(ctx, r, caller, pod, ports) })
	w.step(stepTransport, func(r *Report) string {
		connection := mesh.Connection{Config: w.gateway.Config, From: caller, To: pod, Service: s.service, Port: port, Receiver: receiver}
		plainBecause = w.checkTransport(ctx, r, connection)
		if plainBecause == "" || receiver == mesh.Application {
			return ""
		}
		return "In plain text, since " + plainBecause
	})
	return plainBecause
}

func (w *walk) checkNetwork(ctx context.Context, r *Report, caller, pod *corev1.Pod, ports []int32) string {
	from, to := w.endAt(ctx, r, stepNetwork, caller), w.endAt(ctx, r, stepNetwork, pod)
	namespaces, who := []string{pod.Namespace}, "the gateway"
	if caller != nil {
		namespaces, who = distinct(caller.Namespace, pod.Namespace), "pod "+client.ObjectKeyFromObject(caller).String()
	}
	w.checkExtensions(ctx, r, stepNetwork, "Between the pods", mesh.OnNetwork, namespaces, func(mesh.Extension) bool { return true })
	best, worst := netpol.No, netpol.Yes
	var policies []string
	for _, port := range ports {
		answer, by := netpol.Decide(from, to, port)
		best, worst, policies = max(best, answer), min(worst, answer), append(policies, by...)
	}
	switch {
	case best == netpol.No:
		r.broken(stepNetwork, reasonBlocked, http.StatusServiceUnavailable, "Add a rule that allows it.",
			"No rule of the NetworkPolicies %s allows %s to reach port %d of pod %s", shortList(policies), who, ports[0], pod.Name)
	case worst != netpol.Yes:
		r.unknown(stepNetwork, "Whether the NetworkPolicies %s let %s reach pod %s depends on its labels, its address or the port %v", shortList(policies), who, pod.Name, ports)
	case len(policies) > 0:
		return "Allowed by " + shortList(policies)
	}
	return ""
}

// checkEntrance can only find a gateway that admits nobody, since the load balancer's address is not known.
func (w *walk) checkEntrance(ctx context.Context, r *Report) {
	pod := w.gateway.pod()
	if answer, by := netpol.Decide(netpol.End{}, w.endAt(ctx, r, stepGateway, pod), netpol.AnyPort); answer == netpol.No {
		r.broken(stepGateway, reasonBlocked, 0, "Add a rule that allows it.", "The NetworkPolicies %s let nobody reach pod %s", shortList(by), pod.Name)
	}
}

func (t *tracer) endAt(ctx context.Context, r *Report, step string, pod *corev1.Pod) netpol.End {
	if pod == nil {
		return netpol.End{}
	}
	var policies networkingv1.NetworkPolicyList
	r.unread(step, t.cluster.List(ctx, &policies, client.InNamespace(pod.Namespace)))
	namespace := &corev1.Namespace{}
	_ = t.cluster.Get(ctx, client.ObjectKey{Name: pod.Namespace}, namespace) // without its labels, a rule that needs them is undecided
	return netpol.End{Pod: pod, NamespaceLabels: namespace.Labels, Policies: policies.Items}
}

func (w *walk) checkTransport(ctx context.Context, r *Report, c mesh.Connection) (plainBecause string) {
	if c.From == nil && c.Receiver == mesh.Application {
		return ""
	}
	for _, namespace := range distinct(c.To.Namespace, c.RootNamespace) {
		var peers securityv1.PeerAuthenticationList
		r.unread(stepTransport, w.cluster.List(ctx, &peers, client.InNamespace(namespace)))
		c.Peers = append(c.Peers, peers.Items...)
	}
	if c.From == nil {
		if by, mode := c.ServerMode(); mode == securityapi.PeerAuthentication_MutualTLS_STRICT {
			r.unknown(stepTransport, "%s requires mutual TLS, and the gateway may be outside the mesh", by)
		}
		return ""
	}
	for _, namespace := range distinct(c.From.Namespace, c.Service.Namespace, c.RootNamespace) {
		var rules istiov1.DestinationRuleList
		r.unread(stepTransport, w.cluster.List(ctx, &rules, client.InNamespace(namespace)))
		c.Rules = append(c.Rules, rules.Items...)
	}
	transport := c.Transport()
	r.unevaluated(stepTransport, "On the way to pod "+c.To.Name, transport.Unevaluated)
	if transport.Mismatch != "" {
		r.broken(stepTransport, "TLSMismatch", http.StatusServiceUnavailable, "Make both ends agree. Without a TLS mode in any DestinationRule, Istio chooses the right one.", "%s", transport.Mismatch)
	}
	return transport.PlainBecause
}
