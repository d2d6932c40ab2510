package trace

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// checkMesh takes the request past the waypoint, and past the policies of each proxy on its way.
func (w *walk) checkMesh(ctx context.Context, s server, rule match.Rule, e runningGateway) {
	namespace := &corev1.Namespace{}
	hidden := w.cluster.Get(ctx, client.ObjectKey{Name: s.service.Namespace}, namespace)
	waypoint, passable := w.checkWaypoint(ctx, s.service, namespace, e)

	caller := e.pod()
	if caller != nil {
		// A browser has no identity in the mesh, and has a token once it has logged in.
		request := w.attributes(w.request.Host, w.request.Path, 0, nil)
		request[authz.Principal], request[authz.Namespace], request[authz.ServiceAccount], request[authz.Login] = "", "", "", authz.Present
		w.checkPolicies(ctx, atGateway, w.proxyIn(caller), request)
	}
	if !passable {
		return
	}
	if waypoint != nil {
		proxy := w.proxyIn(waypoint)
		proxy.ServiceNamespace, proxy.Service = s.service.Namespace, s.service.Name
		w.checkPolicies(ctx, atWaypoint, proxy, w.attributes(rule.Host, rule.Path, s.port.Port, caller))
		caller = waypoint
	}
	if s.pod() == nil {
		return
	}
	proxy, request := w.proxyIn(s.pod()), w.attributes(rule.Host, rule.Path, s.targetPort(), caller)
	switch mesh := ambient.MeshOf(namespace, *s.pod()); {
	case mesh.Sidecar:
		w.checkPolicies(ctx, atSidecar, proxy, request)
	case w.unread(stepPolicies, hidden):
	case mesh.Ztunnel:
		proxy.Ztunnel = true
		w.checkPolicies(ctx, atZtunnel, proxy, request)
	default:
		w.ok(stepPolicies, "None at the pod, which is outside the mesh")
	}
}

func (w *walk) proxyIn(pod *corev1.Pod) authz.Proxy {
	return authz.Proxy{Namespace: pod.Namespace, Labels: pod.Labels, Gateway: pod.Labels[gatewayNameLabel], RootNamespace: w.RootNamespace}
}

// attributes leaves out a host, a port, a caller and a user that are not known.
func (w *walk) attributes(host, path string, port int32, caller *corev1.Pod) authz.Request {
	request := authz.Request{authz.Path: path, authz.Method: w.request.Method}
	for name := range w.request.Header {
		request[authz.Header(name)] = w.request.Header.Get(name)
	}
	if host != "" {
		request[authz.Host] = host
	}
	if port != 0 {
		request[authz.Port] = fmt.Sprint(port)
	}
	if caller != nil {
		account := cmp.Or(caller.Spec.ServiceAccountName, "default")
		request[authz.Principal] = w.TrustDomain + "/ns/" + caller.Namespace + "/sa/" + account
		request[authz.Namespace], request[authz.ServiceAccount] = caller.Namespace, caller.Namespace+"/"+account
	}
	return request
}

// checkWaypoint returns the waypoint's pod if the request passes one. passable is false if it should, and that pod is not known.
func (w *walk) checkWaypoint(ctx context.Context, service *corev1.Service, namespace *corev1.Namespace, e runningGateway) (pod *corev1.Pod, passable bool) {
	key, forIngress := routes.WaypointOf(service, namespace)
	switch {
	case key.Name == "":
		w.ok(stepWaypoint, "None")
		return nil, true
	case !forIngress:
		w.ok(stepWaypoint, "The gateway bypasses %s, since the Service lacks the label %s=true", key, routes.IngressLabel)
		return nil, true
	case !e.isIstio && e.unread == nil:
		w.ok(stepWaypoint, "The gateway is not Istio's, so it bypasses %s", key)
		return nil, true
	}
	gateway := &gatewayv1.Gateway{}
	err := w.cluster.Get(ctx, key, gateway)
	if !read.Absent(err) && w.unread(stepWaypoint, err) {
		return nil, false
	}
	pods, unread := w.pods(ctx, key.Namespace, map[string]string{gatewayNameLabel: key.Name})
	var why string
	switch notReady := ambient.WhyNotReady(gateway, namespace); {
	case err != nil:
		why = fmt.Sprintf("Service %s names the waypoint %s, which does not exist", service.Name, key)
	case notReady != "" && namespace.Name != "":
		why = notReady
	case w.unread(stepWaypoint, unread):
		return nil, false
	case firstReady(pods) == nil:
		why = fmt.Sprintf("Waypoint %s has no ready pod", key)
	default:
		w.ok(stepWaypoint, "Gateway %s", key)
		return firstReady(pods), true
	}
	w.broken(stepWaypoint, reason.WaypointNotReady, http.StatusServiceUnavailable, remedy(reason.WaypointNotReady), "%s", why)
	return nil, false
}
