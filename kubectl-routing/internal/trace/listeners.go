package trace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

// listener is a server of an Istio Gateway, or a listener of the Gateway API's.
type listener struct {
	gateway string
	// index is its place in the gateway.
	index int
	port  int32
	hosts []string
	// isHTTP is also set if it ends TLS.
	isHTTP, tls, redirects bool
	// secrets are beside the gateway's pods. The Gateway API reports on its own in the status.
	secrets     []string
	unevaluated []string
}

func listenersOfIstio(gateway *istiov1.Gateway) (all []listener) {
	for i, server := range gateway.Spec.GetServers() {
		protocol, tls := strings.ToUpper(server.GetPort().GetProtocol()), server.GetTls()
		l := listener{
			gateway: "Istio Gateway " + client.ObjectKeyFromObject(gateway).String(), index: i, port: int32(server.GetPort().GetNumber()),
			isHTTP: slices.Contains([]string{"HTTP", "HTTPS", "HTTP2", "GRPC", "GRPC-WEB"}, protocol), tls: protocol == "HTTPS" || protocol == "TLS",
			secrets: slices.DeleteFunc(append([]string{tls.GetCredentialName()}, tls.GetCredentialNames()...), func(name string) bool { return name == "" }),
			unevaluated: slices.Concat(mesh.OtherFields(server, "name", "port", "hosts", "tls"), mesh.OtherFields(tls,
				"httpsRedirect", "mode", "credentialName", "credentialNames", "minProtocolVersion", "maxProtocolVersion", "cipherSuites", "ecdhCurves")),
		}
		l.redirects = tls.GetHttpsRedirect() && !l.tls
		if l.tls && tls.GetMode() != istioapi.ServerTLSSettings_SIMPLE {
			l.unevaluated = append(l.unevaluated, "the TLS mode "+tls.GetMode().String())
		}
		for _, entry := range server.GetHosts() {
			l.hosts = append(l.hosts, strings.ToLower(entry[strings.Index(entry, "/")+1:]))
		}
		all = append(all, l)
	}
	return all
}

func listenersOf(gateway *gatewayv1.Gateway) (all []listener) {
	for i, stored := range gateway.Spec.Listeners {
		l := listener{
			gateway: "Gateway " + client.ObjectKeyFromObject(gateway).String(), index: i, port: stored.Port, hosts: []string{string(ptr.Deref(stored.Hostname, "*"))},
			isHTTP: stored.Protocol == gatewayv1.HTTPProtocolType || stored.Protocol == gatewayv1.HTTPSProtocolType, tls: stored.TLS != nil,
		}
		if l.tls && (len(stored.TLS.Options) > 0 || gateway.Spec.TLS != nil) {
			l.unevaluated = []string{"its TLS options"}
		}
		all = append(all, l)
	}
	return all
}

func (l listener) covers(host string) bool {
	_, covered := match.Host(l.hosts, host)
	return covered
}

// chooseListeners returns those that a request may arrive at. served has the ports on which its route is served.
// A load balancer may change the port, and may end TLS, so the URL only narrows the choice where a listener fits it.
func chooseListeners(all []listener, served []int, host string, at address) []listener {
	keep := func(from []listener, fits func(listener) bool) []listener {
		return slices.DeleteFunc(slices.Clone(from), func(l listener) bool { return !fits(l) })
	}
	narrow := func(from []listener, fits func(listener) bool) []listener {
		if slices.ContainsFunc(from, fits) {
			return keep(from, fits)
		}
		return from
	}
	chosen := keep(all, func(l listener) bool {
		return l.isHTTP && l.covers(host) && (l.redirects || slices.Contains(served, int(l.port)))
	})
	if at.scheme == "http" && slices.ContainsFunc(chosen, func(l listener) bool { return l.redirects }) {
		return chosen
	}
	chosen = narrow(chosen, func(l listener) bool { return at.scheme == "" || l.tls == (at.scheme == "https") })
	return narrow(chosen, func(l listener) bool { return l.port == at.port })
}

// doubtAbout says why the URL may not lead to the chosen listeners, or returns "". isAt says whether the gateway's
// Service has a listener on a port.
func doubtAbout(chosen []listener, at address, isAt func(listener, int32) bool) string {
	hasTLS := slices.ContainsFunc(chosen, func(l listener) bool { return l.tls })
	usual := map[string]int32{"http": 80, "https": 443}[at.scheme]
	switch {
	case !hasTLS && slices.ContainsFunc(chosen, func(l listener) bool { return l.redirects }):
		return "it redirects to HTTPS, which it does not serve. That works only behind a load balancer that ends TLS"
	case at.scheme == "http" && !slices.ContainsFunc(chosen, func(l listener) bool { return !l.tls }):
		return "it serves the route only with TLS"
	case at.port != 0 || usual == 0 || at.scheme == "https" && !hasTLS:
	case !slices.ContainsFunc(chosen, func(l listener) bool { return isAt(l, usual) }):
		return fmt.Sprintf("it does not serve the route on port %d", usual)
	}
	return ""
}

// conflicts reports whether Istio cannot merge another listener on the same pods with this one, or may prefer it.
func (l listener) conflicts(other listener, host string) bool {
	return l.port == other.port && (!other.isHTTP && !other.tls || l.tls != other.tls || other.covers(host) && (other.tls || other.redirects))
}

func (w *walk) checkListeners(ctx context.Context, r *Report) {
	e := w.gateway
	chosen := chooseListeners(e.listeners, w.chosen.Ports, w.request.Host, w.address)
	// Another gateway's Service is not known. Traefik's, for one, has port 80 before a listener on 8000.
	isAt := func(listener, int32) bool { return true }
	if e.isIstio {
		var services corev1.ServiceList
		if r.unread(stepGateway, w.cluster.List(ctx, &services, client.InNamespace(e.pod().Namespace))) {
			return
		}
		isAt = func(l listener, port int32) bool {
			return slices.Contains(servicePortsOf(l, e.pod(), services.Items), port)
		}
		w.checkIstioListeners(ctx, r, chosen, services.Items)
	}
	if doubt := doubtAbout(chosen, w.address, isAt); doubt != "" {
		r.unknown(stepGateway, "The request may not reach %s: %s", e.name, doubt)
	}
	for _, l := range chosen {
		r.unevaluated(stepGateway, fmt.Sprintf("On port %d of %s", l.port, e.name), l.unevaluated)
	}
	if w.scheme == "https" && !slices.ContainsFunc(chosen, func(l listener) bool { return l.tls }) {
		r.note("%s takes the request without TLS, so a load balancer is taken to end that.", e.name)
	}
}

// servicePortsOf follows Istio, which reads a listener's number as a Service's port, or else as the pod's.
func servicePortsOf(l listener, pod *corev1.Pod, services []corev1.Service) (ports []int32) {
	for _, service := range services {
		for _, port := range service.Spec.Ports {
			if (port.Port == l.port || port.TargetPort.IntVal == l.port) && selects(service.Spec.Selector, pod.Labels) {
				ports = append(ports, port.Port)
			}
		}
	}
	return ports
}

func (w *walk) checkIstioListeners(ctx context.Context, r *Report, chosen []listener, services []corev1.Service) {
	pod := w.gateway.pod()
	neighbours, err := w.listenersOn(ctx, pod)
	r.unread(stepGateway, err)
	for _, l := range chosen {
		if len(servicePortsOf(l, pod, services)) == 0 {
			r.unknown(stepGateway, "No Service of pod %s has port %d of %s", pod.Name, l.port, l.gateway)
		}
		for _, other := range neighbours {
			isChosen := slices.ContainsFunc(chosen, func(c listener) bool { return c.gateway == other.gateway && c.index == other.index })
			if !isChosen && l.conflicts(other, w.request.Host) {
				r.unknown(stepGateway, "%s has another server on port %d of the same pods, which may take its place", other.gateway, l.port)
			}
		}
		for _, name := range l.secrets {
			w.checkSecret(ctx, r, l, client.ObjectKey{Namespace: pod.Namespace, Name: name})
		}
	}
}

// checkSecret asks only for metadata.
func (w *walk) checkSecret(ctx context.Context, r *Report, l listener, key client.ObjectKey) {
	if strings.Contains(key.Name, "/") {
		r.unevaluated(stepGateway, "In "+l.gateway, []string{"the credential " + key.Name})
		return
	}
	secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	if err := w.cluster.Get(ctx, key, secret); read.Absent(err) {
		r.broken(stepGateway, "CertificateNotFound", 0, "Create the Secret in the namespace of the gateway's pods, or correct credentialName.",
			"Port %d of %s needs the Secret %s, which does not exist", l.port, l.gateway, key)
	} else {
		r.unread(stepGateway, err)
	}
}

// listenersOn returns the listeners of every gateway that the pod runs.
func (t *tracer) listenersOn(ctx context.Context, pod *corev1.Pod) (all []listener, _ error) {
	var istios istiov1.GatewayList
	var others gatewayv1.GatewayList
	err := errors.Join(t.cluster.List(ctx, &istios), t.cluster.List(ctx, &others, client.InNamespace(pod.Namespace)))
	for _, gateway := range istios.Items {
		if selector := gateway.Spec.GetSelector(); len(selector) == 0 || selects(selector, pod.Labels) {
			all = append(all, listenersOfIstio(gateway)...)
		}
	}
	for i := range others.Items {
		if other := t.readGateway(ctx, client.ObjectKeyFromObject(&others.Items[i])); selects(other.selector, pod.Labels) {
			all = append(all, other.listeners...)
		}
	}
	return all, err
}
