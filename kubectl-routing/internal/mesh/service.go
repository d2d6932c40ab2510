package mesh

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// With these, Istio does not speak HTTP/1.1 to a port. It detects HTTP on a port with any other name.
var otherProtocols = []string{"https", "http2", "grpc", "tcp", "tls", "udp", "mongo", "mysql", "redis", "hbone", "kubernetes.io/h2c", "kubernetes.io/wss"}

// OtherProtocol returns the protocol that a port declares, or "" if it takes plain HTTP.
func OtherProtocol(port corev1.ServicePort) string {
	if port.Protocol != "" && port.Protocol != corev1.ProtocolTCP {
		return string(port.Protocol)
	}
	byName, _, _ := strings.Cut(port.Name, "-")
	if protocol := strings.ToLower(ptr.Deref(port.AppProtocol, byName)); slices.Contains(otherProtocols, protocol) {
		return protocol
	}
	return ""
}

// UnevaluatedInService names what may change where a Service sends requests, or how.
func UnevaluatedInService(service *corev1.Service, port corev1.ServicePort) (fields []string) {
	if protocol := OtherProtocol(port); protocol != "" {
		fields = append(fields, "the protocol "+protocol)
	}
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		fields = append(fields, "clusterIP: None")
	}
	if ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal {
		fields = append(fields, "internalTrafficPolicy: Local")
	}
	for _, key := range slices.Sorted(maps.Keys(service.Annotations)) {
		domain, _, _ := strings.Cut(key, "/")
		if strings.HasSuffix(domain, "istio.io") && key != ExportAnnotation {
			fields = append(fields, "the annotation "+key)
		}
	}
	return fields
}

// NamesService reports whether a host in an object of the namespace covers the Service, in whatever cluster domain.
func NamesService(host, namespace string, service *corev1.Service) bool {
	if !strings.ContainsAny(host, ".*") {
		return host == service.Name && namespace == service.Namespace
	}
	own := service.Name + "." + service.Namespace + ".svc"
	head, _, inCluster := strings.Cut(host+".", ".svc.")
	suffix, wildcard := strings.CutPrefix(head, "*")
	switch {
	case inCluster && wildcard:
		return strings.HasSuffix(own, suffix+".svc")
	case inCluster:
		return own == head+".svc"
	}
	return wildcard && strings.HasSuffix(own+".cluster.local.", suffix)
}
