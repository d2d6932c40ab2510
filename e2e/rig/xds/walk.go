//go:build istio

package xds

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	corev1 "k8s.io/api/core/v1"
)

// call is a connection on its way to an address.
type call struct {
	// ip and port are where it should end, which for a waypoint is a Service.
	ip   string
	port int
	// via is the address of that waypoint, or empty.
	via string
	// identity is the caller's, as in "cluster.local/ns/team/sa/editor", or empty in plain text.
	identity string
	// hbone tells a tunnel from a sidecar's mutual TLS.
	hbone bool
}

// walk is one request on its way.
type walk struct {
	*Mesh
	request Request
	answer  Answer
}

// Ingress follows a request that reaches an ingress gateway's Service from outside, after the login.
func (m *Mesh) Ingress(gateway *corev1.Pod, request Request) (Answer, error) {
	return m.follow(request, func(w *walk) {
		w.answer.Hops = append(w.answer.Hops, "ingress")
		proxy, port := m.envoyOf(gateway, "router"), w.targetPort(gateway)
		if chain := ingressChain(named(proxy.listeners, fmt.Sprint("0.0.0.0_", port)), request); chain != nil {
			w.forward(proxy, chain, call{port: port}, gateway)
		}
	})
}

// From follows a request that a pod sends to a Service's name or to a pod's address.
func (m *Mesh) From(pod *corev1.Pod, request Request) (Answer, error) {
	return m.follow(request, func(w *walk) {
		switch {
		case hasSidecar(pod):
			w.leaveSidecar(pod)
		case isCaptured(pod):
			w.leaveZtunnel(identityOf(pod))
		default:
			w.leaveInPlainText()
		}
	})
}

// As is [Mesh.From] for a pod in ambient mode that has the identity, or for one outside the mesh if that is empty.
func (m *Mesh) As(identity string, request Request) (Answer, error) {
	return m.follow(request, func(w *walk) {
		if identity == "" {
			w.leaveInPlainText()
		} else {
			w.leaveZtunnel(identity)
		}
	})
}

func (m *Mesh) follow(request Request, start func(*walk)) (_ Answer, err error) {
	defer func() {
		failure := recover()
		if stopped, ok := failure.(gaveUp); ok {
			err = stopped.error
		} else if failure != nil {
			panic(failure)
		}
	}()
	if request.Method, request.Header = cmp.Or(request.Method, http.MethodGet), request.Header.Clone(); request.Header == nil {
		request.Header = http.Header{}
	}
	w := &walk{Mesh: m, request: request, answer: Answer{Status: http.StatusServiceUnavailable, ResponseHeader: request.ResponseHeader.Clone()}}
	start(w)
	return w.answer, nil
}

// leaveSidecar goes in plain text to a pod's address, and to a Service that a Sidecar object hides from the pod.
func (w *walk) leaveSidecar(pod *corev1.Pod) {
	w.answer.Hops = append(w.answer.Hops, "caller's sidecar")
	proxy := w.envoyOf(pod, "sidecar")
	listener := named(proxy.listeners, fmt.Sprint("0.0.0.0_", w.request.Port))
	if listener == nil {
		listener = named(proxy.listeners, "virtualOutbound")
	}
	if i := slices.IndexFunc(listener.GetFilterChains(), isHTTP); i >= 0 {
		w.forward(proxy, listener.FilterChains[i], call{port: w.request.Port}, pod)
		return
	}
	if cluster := tcpCluster(listener); cluster != passthrough {
		giveUp("cannot follow listener %s to the TCP cluster %q", listener.GetName(), cluster)
	}
	w.leaveInPlainText()
}

// leaveInPlainText does kube-proxy's part.
func (w *walk) leaveInPlainText() {
	if to, port, found := w.ztunnel.resolve(w.request.Host, w.request.Port); found {
		w.arrive(call{ip: to.ip(), port: port})
	}
}

// forward takes the request through an Envoy's filter chain, and on to the endpoint that its route leads to.
func (w *walk) forward(proxy *envoy, chain *listenerv3.FilterChain, in call, self *corev1.Pod) {
	switch cluster := w.serve(proxy, chain, in); cluster {
	case "":
	case passthrough:
		w.leaveInPlainText()
	default:
		w.answer.Cluster = cluster
		if next, found := proxy.endpointOf(cluster, identityOf(self)); found {
			w.arrive(next)
		}
	}
}

func (w *walk) arrive(in call) {
	address := cmp.Or(in.via, in.ip)
	i := slices.IndexFunc(w.pods, func(pod corev1.Pod) bool { return pod.Status.PodIP == address })
	if i < 0 {
		return
	}
	w.answer.Caller = in.identity
	switch pod := &w.pods[i]; {
	case isWaypoint(pod):
		w.answer.Hops = append(w.answer.Hops, "waypoint")
		proxy := w.envoyOf(pod, "waypoint")
		if chain := w.waypointChain(proxy, in); chain != nil {
			w.forward(proxy, chain, in, pod)
		}
	case hasSidecar(pod) && !in.hbone && !intercepts(pod, in.port):
		// The server itself does not speak mutual TLS.
		if in.identity == "" {
			w.receive(pod, in)
		}
	case hasSidecar(pod):
		w.answer.Hops = append(w.answer.Hops, "sidecar")
		proxy := w.envoyOf(pod, "sidecar")
		if chain := sidecarChain(proxy, in); chain != nil && w.serve(proxy, chain, in) != "" {
			w.receive(pod, in)
		}
	case isCaptured(pod):
		w.answer.Hops = append(w.answer.Hops, "ztunnel")
		if in.identity != "" && !in.hbone {
			return // ztunnel does not speak a sidecar's mutual TLS
		}
		if w.answer.Status = http.StatusForbidden; w.ztunnel.admits(pod, in) {
			w.receive(pod, in)
		}
	case in.identity == "":
		w.receive(pod, in)
	}
}

func (w *walk) receive(pod *corev1.Pod, in call) {
	w.answer.Status, w.answer.Pod, w.answer.Port = http.StatusOK, pod.Namespace+"/"+pod.Name, in.port
	w.answer.Host, w.answer.URI, w.answer.Header = w.request.Host, w.request.URI, w.request.Header
}

// targetPort returns zero if the gateway's Service lacks the request's port.
func (w *walk) targetPort(gateway *corev1.Pod) int {
	for _, service := range w.services {
		for _, port := range service.Spec.Ports {
			if service.Namespace == gateway.Namespace && strings.HasPrefix(gateway.Name, service.Name) && int(port.Port) == w.request.Port {
				return port.TargetPort.IntValue()
			}
		}
	}
	return 0
}

func accountOf(pod *corev1.Pod) string { return cmp.Or(pod.Spec.ServiceAccountName, "default") }

func identityOf(pod *corev1.Pod) string {
	return "cluster.local/ns/" + pod.Namespace + "/sa/" + accountOf(pod)
}
