package mesh

import (
	"cmp"
	"fmt"
	"slices"

	istioapi "istio.io/api/networking/v1"
	securityapi "istio.io/api/security/v1beta1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Receiver is what takes a connection to a pod.
type Receiver int

// The receivers. A tunnel ends at a waypoint or at ztunnel.
const (
	Application Receiver = iota
	Sidecar
	Tunnel
)

// Connection is one from an Envoy to a Service's pod.
type Connection struct {
	Config
	From, To *corev1.Pod
	Service  *corev1.Service
	// Port is the pod's.
	Port     int32
	Receiver Receiver
	// Rules and Peers may include any that do not apply.
	Rules []*istiov1.DestinationRule
	Peers []*securityv1.PeerAuthentication
}

// Transport is how a connection is made. With no field set, it carries the caller's identity.
type Transport struct {
	// PlainBecause says why it is in plain text, and so carries none.
	PlainBecause string
	// Mismatch says why the two ends do not agree.
	Mismatch string
	// Unevaluated names what may change this.
	Unevaluated []string
}

// Transport goes by the DestinationRules at one end, and by the PeerAuthentications at the other.
func (c Connection) Transport() (t Transport) {
	var rule string
	var mode *istioapi.ClientTLSSettings_TLSmode
	rule, mode, t.Unevaluated = c.clientMode()
	if c.Receiver == Tunnel {
		if mode != nil {
			t.Unevaluated = append(t.Unevaluated, "tls.mode in "+rule)
		}
		return t
	}
	peer, accepted := c.ServerMode()
	var refusesTLS string
	switch {
	case c.Receiver == Application:
		refusesTLS = "pod " + c.To.Name + " has no sidecar"
	case accepted == securityapi.PeerAuthentication_MutualTLS_DISABLE:
		refusesTLS = peer + " disables mutual TLS"
	}
	switch {
	case mode != nil && *mode == istioapi.ClientTLSSettings_ISTIO_MUTUAL:
		if refusesTLS != "" {
			t.Mismatch = rule + " asks for mutual TLS, but " + refusesTLS
		}
	case mode != nil:
		t.PlainBecause = rule + " disables TLS"
	case refusesTLS != "":
		t.PlainBecause = refusesTLS
	case !ptr.Deref(c.EnableAutoMtls, true):
		t.PlainBecause = "the mesh's configuration sets enableAutoMtls to false"
	case c.To.Labels[tlsModeLabel] != "istio":
		t.PlainBecause = "pod " + c.To.Name + " lacks the label " + tlsModeLabel + "=istio"
	}
	if t.PlainBecause != "" && c.Receiver == Sidecar && accepted == securityapi.PeerAuthentication_MutualTLS_STRICT {
		t.Mismatch = peer + " requires mutual TLS, but " + t.PlainBecause
	}
	return t
}

const tlsModeLabel = "security.istio.io/tlsMode"

// clientMode returns DISABLE or ISTIO_MUTUAL, or nil to leave it to Istio. It does not rank rules that disagree.
func (c Connection) clientMode() (by string, mode *istioapi.ClientTLSSettings_TLSmode, unevaluated []string) {
	var names, modes []string
	for _, rule := range c.Rules {
		if !c.follows(rule) {
			continue
		}
		name, policy := "DestinationRule "+client.ObjectKeyFromObject(rule).String(), rule.Spec.GetTrafficPolicy()
		others := slices.Concat(
			OtherFields(policy, "tls", "loadBalancer", "connectionPool", "outlierDetection", "retryBudget"),
			OtherFields(policy.GetLoadBalancer(), "simple", "consistentHash", "warmup", "warmupDurationSecs"),
			OtherFields(policy.GetConnectionPool().GetHttp(), "http1MaxPendingRequests", "http2MaxRequests", "maxRequestsPerConnection", "maxRetries", "idleTimeout"),
			OtherFields(policy.GetTls(), "mode"))
		tls, setting := policy.GetTls(), ""
		switch {
		case policy.GetLoadBalancer().GetSimple() == istioapi.LoadBalancerSettings_PASSTHROUGH:
			others = append(others, "loadBalancer.simple")
		case tls == nil:
		case tls.Mode == istioapi.ClientTLSSettings_DISABLE || tls.Mode == istioapi.ClientTLSSettings_ISTIO_MUTUAL:
			by, mode, setting = name, &tls.Mode, tls.Mode.String()
		default:
			others = append(others, "tls.mode")
		}
		for _, field := range others {
			unevaluated = append(unevaluated, field+" in "+name)
		}
		names, modes = append(names, name), append(modes, setting)
	}
	if len(slices.Compact(modes)) > 1 {
		return "", nil, append(unevaluated, fmt.Sprintf("which of %q wins", names))
	}
	return by, mode, unevaluated
}

func (c Connection) follows(rule *istiov1.DestinationRule) bool {
	if !NamesService(rule.Spec.GetHost(), rule.Namespace, c.Service) {
		return false
	}
	if selector := rule.Spec.GetWorkloadSelector(); selector != nil {
		return rule.Namespace == c.From.Namespace && selects(selector.GetMatchLabels(), c.From)
	}
	// Istio looks only in the caller's namespace, the Service's, and the root namespace.
	return rule.Namespace == c.From.Namespace || slices.Contains([]string{c.Service.Namespace, c.RootNamespace}, rule.Namespace) &&
		IsExported(orDefault(rule.Spec.GetExportTo(), c.DefaultDestinationRuleExportTo), rule.Namespace, c.From.Namespace)
}

// ServerMode takes the narrowest policy that sets a mode: for the port, the pod, its namespace, or the mesh.
// Of several for the same scope, Istio reads only the oldest.
func (c Connection) ServerMode() (by string, mode securityapi.PeerAuthentication_MutualTLS_Mode) {
	var ofPod, ofNamespace, ofMesh *securityv1.PeerAuthentication
	oldestFirst := slices.SortedStableFunc(slices.Values(c.Peers), func(a, b *securityv1.PeerAuthentication) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	for _, policy := range oldestFirst {
		switch selector := policy.Spec.GetSelector().GetMatchLabels(); {
		case len(selector) == 0 && policy.Namespace == c.RootNamespace:
			ofMesh = cmp.Or(ofMesh, policy)
		case policy.Namespace != c.To.Namespace:
		case len(selector) == 0:
			ofNamespace = cmp.Or(ofNamespace, policy)
		case selects(selector, c.To):
			ofPod = cmp.Or(ofPod, policy)
		}
	}
	for _, policy := range []*securityv1.PeerAuthentication{ofPod, ofNamespace, ofMesh} {
		if policy == nil {
			continue
		}
		mode = cmp.Or(policy.Spec.GetPortLevelMtls()[uint32(c.Port)].GetMode(), policy.Spec.GetMtls().GetMode())
		if mode != securityapi.PeerAuthentication_MutualTLS_UNSET {
			return "PeerAuthentication " + client.ObjectKeyFromObject(policy).String(), mode
		}
	}
	return "", securityapi.PeerAuthentication_MutualTLS_PERMISSIVE
}

func selects(selector map[string]string, pod *corev1.Pod) bool {
	return labels.SelectorFromValidatedSet(selector).Matches(labels.Set(pod.Labels))
}
