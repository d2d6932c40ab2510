// Package netpol decides a TCP connection by NetworkPolicies, as a network plugin that enforces them would.
// It has no client.
package netpol

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Answer is ordered, so the best of several rules is their maximum, and the worse of two ends their minimum.
type Answer int

// The answers. Network plugins differ on whether an ipBlock covers pods, so one gives Maybe.
const (
	No Answer = iota
	Maybe
	Yes
)

// End is one end of a connection. Pod is nil if it is not known.
type End struct {
	Pod *corev1.Pod
	// NamespaceLabels is nil if they are not known.
	NamespaceLabels map[string]string
	// Policies are those of the pod's namespace.
	Policies []networkingv1.NetworkPolicy
}

// AnyPort asks whether some port is open.
const AnyPort = 0

// Decide returns the answer, and the policies that select an end which gives it.
func Decide(from, to End, port int32) (answer Answer, by []string) {
	out, outBy := from.admits(networkingv1.PolicyTypeEgress, to, to.Pod, port)
	in, inBy := to.admits(networkingv1.PolicyTypeIngress, from, to.Pod, port)
	switch {
	case out < in:
		return out, outBy
	case in < out:
		return in, inBy
	}
	return in, slices.Concat(outBy, inBy)
}

type rule struct {
	peers []networkingv1.NetworkPolicyPeer
	ports []networkingv1.NetworkPolicyPort
}

func (e End) admits(direction networkingv1.PolicyType, other End, server *corev1.Pod, port int32) (best Answer, by []string) {
	for _, policy := range e.Policies {
		if !slices.Contains(policy.Spec.PolicyTypes, direction) || matches(&policy.Spec.PodSelector, e.Pod.Labels) == No {
			continue
		}
		by = append(by, policy.Namespace+"/"+policy.Name)
		for _, r := range rulesOf(policy, direction) {
			if r.opens(server, port) {
				best = max(best, r.admits(policy.Namespace, other))
			}
		}
	}
	if len(by) == 0 {
		return Yes, nil
	}
	return best, by
}

func rulesOf(policy networkingv1.NetworkPolicy, direction networkingv1.PolicyType) (rules []rule) {
	if direction == networkingv1.PolicyTypeIngress {
		for _, r := range policy.Spec.Ingress {
			rules = append(rules, rule{r.From, r.Ports})
		}
		return rules
	}
	for _, r := range policy.Spec.Egress {
		rules = append(rules, rule{r.To, r.Ports})
	}
	return rules
}

func (r rule) opens(server *corev1.Pod, port int32) bool {
	return len(r.ports) == 0 || slices.ContainsFunc(r.ports, func(entry networkingv1.NetworkPolicyPort) bool {
		switch {
		case ptr.Deref(entry.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP:
			return false
		case entry.Port == nil || port == AnyPort:
			return true
		case entry.Port.StrVal != "":
			return NamedPort(server, entry.Port.StrVal) == port
		}
		return entry.Port.IntVal <= port && port <= ptr.Deref(entry.EndPort, entry.Port.IntVal)
	})
}

func (r rule) admits(policyNamespace string, other End) (best Answer) {
	if len(r.peers) == 0 {
		return Yes
	}
	// A pod on the host's network has its node's address, and selectors may not find it.
	if other.Pod == nil || other.Pod.Spec.HostNetwork {
		return Maybe
	}
	for _, peer := range r.peers {
		best = max(best, other.is(peer, policyNamespace))
	}
	return best
}

func (e End) is(peer networkingv1.NetworkPolicyPeer, policyNamespace string) Answer {
	if peer.IPBlock != nil {
		block, blockErr := netip.ParsePrefix(peer.IPBlock.CIDR)
		address, addressErr := netip.ParseAddr(e.Pod.Status.PodIP)
		if cmp.Or(blockErr, addressErr) == nil && address.Is4() == block.Addr().Is4() && !block.Contains(address) {
			return No
		}
		return Maybe
	}
	inNamespace := Yes
	switch {
	case peer.NamespaceSelector == nil && e.Pod.Namespace != policyNamespace:
		return No
	case peer.NamespaceSelector != nil && e.NamespaceLabels == nil:
		inNamespace = Maybe
	case peer.NamespaceSelector != nil:
		inNamespace = matches(peer.NamespaceSelector, e.NamespaceLabels)
	}
	return min(inNamespace, matches(cmp.Or(peer.PodSelector, &metav1.LabelSelector{}), e.Pod.Labels))
}

func matches(selector *metav1.LabelSelector, given map[string]string) Answer {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	switch {
	case err != nil:
		return Maybe
	case parsed.Matches(labels.Set(given)):
		return Yes
	}
	return No
}

// NamedPort returns zero if no container of the pod has a port of that name.
func NamedPort(pod *corev1.Pod, name string) int32 {
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, port := range container.Ports {
			if port.Name == name {
				return port.ContainerPort
			}
		}
	}
	return 0
}
