package trace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
)

// The places where policies are enforced.
const (
	atGateway  = "At the gateway"
	atWaypoint = "At the waypoint"
	atSidecar  = "At the sidecar"
	atZtunnel  = "At ztunnel"
)

// hop is a request at one proxy.
type hop struct {
	place   string
	proxy   authz.Proxy
	request authz.Request
	// changed are the headers that the route has set by then, whoever the user is.
	changed authz.Request
	// policies include some that do not apply. unread is set if others are hidden.
	policies []*securityv1.AuthorizationPolicy
	unread   error
	// plainBecause says why the request arrives without the caller's identity.
	plainBecause string
}

// as returns the request of another user.
func (h hop) as(header, user string) authz.Request {
	request := maps.Clone(h.request)
	request[authz.Header(header)] = user
	maps.Copy(request, h.changed)
	return request
}

// gatewayHop is a browser's request. It has no identity in the mesh, and has a login if the gateway checks tokens.
func (w *walk) gatewayHop(ctx context.Context) hop {
	h := hop{place: atGateway, proxy: w.proxyIn(w.gateway.pod()), request: w.attributes(w.request.Host, w.request.Path)}
	h.policies, h.unread = w.policiesFor(ctx, h.proxy)
	h.setAnonymous()
	h.request[authz.Login] = authz.Present
	if checks, err := w.tokenChecksAt(ctx, h.proxy); err == nil && len(checks) == 0 {
		h.request[authz.Login] = ""
	}
	return h
}

// routedHop is a request that has left the gateway. The caller is nil if it is not known.
func (w *walk) routedHop(ctx context.Context, place string, caller *corev1.Pod, proxy authz.Proxy, port int32) hop {
	h := hop{place: place, proxy: proxy, request: w.attributes(w.chosen.rule.Host, w.chosen.rule.Path), changed: w.chosen.action().Headers}
	h.policies, h.unread = w.policiesFor(ctx, proxy)
	maps.Copy(h.request, h.changed)
	if port != 0 {
		h.request[authz.Port] = fmt.Sprint(port)
	}
	if caller != nil {
		h.request[authz.Principal] = w.gateway.TrustDomain + identityOf(caller)
		h.request[authz.Namespace], h.request[authz.ServiceAccount] = caller.Namespace, caller.Namespace+"/"+accountOf(caller)
	}
	return h
}

func (h hop) setAnonymous() {
	h.request[authz.Principal], h.request[authz.Namespace], h.request[authz.ServiceAccount] = "", "", ""
}

func accountOf(pod *corev1.Pod) string { return cmp.Or(pod.Spec.ServiceAccountName, "default") }

func identityOf(pod *corev1.Pod) string { return "/ns/" + pod.Namespace + "/sa/" + accountOf(pod) }

func (w *walk) proxyIn(pod *corev1.Pod) authz.Proxy {
	return authz.Proxy{Namespace: pod.Namespace, Labels: pod.Labels, Gateway: pod.Labels[gatewayNameLabel], RootNamespace: w.gateway.RootNamespace}
}

// attributes leaves out a host and a path that are not known.
func (w *walk) attributes(host, path string) authz.Request {
	request := authz.Request{authz.Method: w.request.Method, authz.Header(w.UserHeader): authz.Present}
	for name := range w.request.Header {
		request[authz.Header(name)] = w.request.Header.Get(name)
	}
	if host != "" {
		request[authz.Host] = host
	}
	if path != "" {
		request[authz.Path] = path
	}
	return request
}

// checkMesh takes the request past the waypoint to each pod, and then asks whether a stranger gets as far.
func (w *walk) checkMesh(ctx context.Context, s server, passed []hop) {
	namespace := &corev1.Namespace{}
	hidden := w.cluster.Get(ctx, client.ObjectKey{Name: s.service.Namespace}, namespace)
	waypoint, passable := w.checkWaypoint(ctx, s.service, namespace)
	if !passable {
		return
	}
	caller := w.gateway.pod()
	if waypoint != nil {
		proxy := w.proxyIn(waypoint)
		proxy.ServiceNamespace, proxy.Service = s.service.Namespace, s.service.Name
		h := w.routedHop(ctx, atWaypoint, caller, proxy, s.port.Port)
		w.checkConnection(ctx, s, caller, waypoint, mesh.Tunnel)
		w.checkPolicies(ctx, h)
		caller, passed = waypoint, append(slices.Clip(passed), h)
	}
	for _, pod := range s.receivers() {
		if w.surveying && (pod.Status.PodIP == "" || pod.Status.Phase != corev1.PodRunning) {
			continue
		}
		h, unchecked := w.routedHop(ctx, atSidecar, caller, w.proxyIn(pod), s.targetPortOf(pod)), ""
		switch _, bySidecar, byZtunnel := ambient.MeshOf(namespace, *pod); {
		case bySidecar:
			h.plainBecause = w.checkConnection(ctx, s, caller, pod, mesh.Sidecar)
			unchecked = w.checkSidecar(s, pod, waypoint)
		case w.unread(stepPolicies, hidden):
			continue
		case byZtunnel:
			h.place, h.proxy.Ztunnel = atZtunnel, true
			w.checkConnection(ctx, s, caller, pod, mesh.Tunnel)
			w.checkZtunnel(ctx, pod)
		case pod.Annotations["ambient.istio.io/redirection"] == "enabled":
			w.unknown(stepPolicies, "Pod %s is marked as captured by ztunnel, which its own or its namespace's settings contradict", pod.Name)
			continue
		default:
			w.checkConnection(ctx, s, caller, pod, mesh.Application)
			unchecked = "pod " + pod.Name + " is outside the mesh"
		}
		if h.plainBecause != "" {
			h.setAnonymous()
		}
		if unchecked == "" {
			w.checkPolicies(ctx, h)
			w.checkStranger(append(slices.Clip(passed), h), namespace, nil, "")
		} else if w.checkStranger(passed, namespace, &h, unchecked) {
			w.ok(stepPolicies, "None at the pod, which is outside the mesh")
		}
	}
}

// checkSidecar says why the request bypasses the pod's sidecar, or returns "".
func (w *walk) checkSidecar(s server, pod, waypoint *corev1.Pod) string {
	if waypoint != nil && !takesTunnels(pod) {
		w.unknown(stepTransport, "The sidecar of pod %s takes no HBONE, so the waypoint may not reach it", pod.Name)
	}
	routed := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{s.port}}}
	why, certain := ambient.WhyUnchecked(pod, routed)
	switch {
	case certain:
		w.unknown(stepTransport, "The gateway may use mutual TLS with pod %s, whose sidecar does not take the port", pod.Name)
		return why
	case why != "":
		w.unknown(stepPolicies, "%s", why)
	}
	return ""
}

func takesTunnels(pod *corev1.Pod) bool { return pod.Labels["networking.istio.io/tunnel"] == "http" }

func (w *walk) checkZtunnel(ctx context.Context, pod *corev1.Pod) {
	nodes := remember(w.tracer, "ztunnel", func() (found result[string]) {
		pods, err := w.pods(ctx, "", map[string]string{"app": "ztunnel"})
		for _, ztunnel := range readyOf(outsideProfiles(ctx, w.tracer, pods)) {
			found.items = append(found.items, ztunnel.Spec.NodeName)
		}
		found.err = err
		return found
	})
	if !w.unread(stepTransport, nodes.err) && pod.Spec.NodeName != "" && !slices.Contains(nodes.items, pod.Spec.NodeName) {
		w.unknown(stepTransport, "Node %s has no ready pod with the label app=ztunnel", pod.Spec.NodeName)
	}
}

// checkWaypoint returns the waypoint's pod if the request passes one. passable is false if it should, and that pod is not known.
func (w *walk) checkWaypoint(ctx context.Context, service *corev1.Service, namespace *corev1.Namespace) (pod *corev1.Pod, passable bool) {
	key, forIngress := routes.WaypointOf(service, namespace)
	switch {
	case key.Name == "":
		w.ok(stepWaypoint, "None")
		return nil, true
	case !forIngress:
		w.ok(stepWaypoint, "The gateway bypasses %s, since the Service lacks the label %s=true", key, routes.IngressLabel)
		return nil, true
	case !w.gateway.isIstio && w.gateway.unread == nil:
		w.ok(stepWaypoint, "The gateway is not Istio's, so it bypasses %s", key)
		return nil, true
	}
	gateway := &gatewayv1.Gateway{}
	err := w.cluster.Get(ctx, key, gateway)
	if !read.Absent(err) && w.unread(stepWaypoint, err) {
		return nil, false
	}
	pods, unread := w.pods(ctx, key.Namespace, map[string]string{gatewayNameLabel: key.Name})
	ready, purpose := readyOf(pods), gateway.Labels["istio.io/waypoint-for"]
	var why string
	switch notReady := ambient.WhyNotReady(gateway, namespace); {
	case err != nil:
		why = fmt.Sprintf("Service %s names the waypoint %s, which does not exist", service.Name, key)
	case notReady != "" && namespace.Name != "":
		why = notReady
	case purpose == "workload" || purpose == "none":
		why = fmt.Sprintf("Waypoint %s is labelled istio.io/waypoint-for=%s, so it takes no Services", key, purpose)
	case w.unread(stepWaypoint, unread):
		return nil, false
	case len(ready) == 0:
		why = fmt.Sprintf("Waypoint %s has no ready pod", key)
	default:
		w.step(stepWaypoint, func(r *Report) string {
			if !w.gateway.ExportsService(service, key.Namespace) {
				r.unknown(stepWaypoint, "Service %s is not exported to the namespace of waypoint %s", service.Name, key)
			}
			r.unevaluated(stepWaypoint, atWaypoint, w.routesInMesh(service))
			return "Gateway " + key.String()
		})
		return ready[0], true
	}
	w.broken(stepWaypoint, reason.WaypointNotReady, http.StatusServiceUnavailable, remedy(reason.WaypointNotReady), "%s", why)
	return nil, false
}

// routesInMesh names the routes that a waypoint applies to the Service.
func (t *tracer) routesInMesh(service *corev1.Service) (names []string) {
	inMesh := remember(t, "mesh", func() []routes.Route {
		return slices.DeleteFunc(slices.Clone(t.all), func(route routes.Route) bool { return len(route.MeshHosts) == 0 })
	})
	for _, route := range inMesh {
		if slices.ContainsFunc(route.MeshHosts, func(host string) bool { return mesh.NamesService(host, route.GetNamespace(), service) }) {
			names = append(names, route.String())
		}
	}
	return names
}
