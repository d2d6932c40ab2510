package trace

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	gatewayNameLabel = "gateway.networking.k8s.io/gateway-name"
	istioVendor      = "istio.io"
	traefikVendor    = "traefik.io"

	reasonGatewayDown = "GatewayNotRunning"
)

// runningGateway is a gateway with the pods that run it. Gateways of both kinds may share those.
type runningGateway struct {
	name string
	// vendor is the domain in the name of its controller.
	vendor, class string
	isIstio       bool
	listeners     []listener
	// selector is empty if the gateway does not say which pods those are.
	selector map[string]string
	ready    []*corev1.Pod
	unread   error
	// Config has only the defaults if the gateway is not Istio's, or if noConfig says why there is none.
	mesh.Config
	noConfig error
	// istiod names its control plane's Deployment.
	istiod client.ObjectKey
}

// pod returns nil if none is ready.
func (e runningGateway) pod() *corev1.Pod {
	if len(e.ready) == 0 {
		return nil
	}
	return e.ready[0]
}

// is reports whether the same proxies run both. One Traefik runs all Gateways of its class.
func (e runningGateway) is(other runningGateway) bool {
	return e.name == other.name || e.vendor == traefikVendor && e.class == other.class ||
		e.pod() != nil && slices.ContainsFunc(other.ready, func(pod *corev1.Pod) bool { return pod.UID == e.pod().UID })
}

func readyOf(pods []corev1.Pod) (ready []*corev1.Pod) {
	for i := range pods {
		if workload.IsReady(&pods[i]) && pods[i].DeletionTimestamp == nil {
			ready = append(ready, &pods[i])
		}
	}
	return ready
}

// selects is false for an empty selector, as for a Service.
func selects(selector, given map[string]string) bool {
	return len(selector) > 0 && labels.SelectorFromValidatedSet(selector).Matches(labels.Set(given))
}

func vendorOf(controllerName string) string {
	vendor, _, _ := strings.Cut(controllerName, "/")
	return vendor
}

func (t *tracer) pods(ctx context.Context, namespace string, selector map[string]string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if len(selector) == 0 {
		return nil, nil
	}
	err := t.cluster.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(selector))
	return pods.Items, err
}

func (t *tracer) runningGatewayOf(ctx context.Context, c candidate) runningGateway {
	return remember(t, c.route.Kind+c.Gateway.String(), func() (e runningGateway) {
		if c.route.Kind == routes.VirtualService {
			e = t.readIstioGateway(ctx, c.Gateway)
		} else {
			e = t.readGateway(ctx, c.Gateway)
		}
		if e.pod() != nil {
			e.Config, e.istiod, e.noConfig = t.readMeshConfig(ctx, e.pod())
		}
		defaults := routing.DefaultSettings()
		e.RootNamespace = cmp.Or(t.RootNamespace, e.RootNamespace, e.istiod.Namespace, defaults.RootNamespace)
		e.TrustDomain = cmp.Or(t.TrustDomain, e.TrustDomain, defaults.TrustDomain)
		return e
	})
}

func (t *tracer) readIstioGateway(ctx context.Context, key client.ObjectKey) runningGateway {
	gateway, e := &istiov1.Gateway{}, runningGateway{name: "Istio Gateway " + key.String(), vendor: istioVendor, isIstio: true}
	e.unread = t.cluster.Get(ctx, key, gateway)
	if e.unread != nil {
		return e
	}
	e.selector, e.listeners = gateway.Spec.GetSelector(), listenersOfIstio(gateway)
	pods, err := t.pods(ctx, "", e.selector)
	if !t.inProfile(ctx, key.Namespace) {
		pods = outsideProfiles(ctx, t, pods)
	}
	e.ready, e.unread = readyOf(pods), err
	return e
}

func (t *tracer) readGateway(ctx context.Context, key client.ObjectKey) runningGateway {
	gateway, e := &gatewayv1.Gateway{}, runningGateway{name: "Gateway " + key.String()}
	e.unread = t.cluster.Get(ctx, key, gateway)
	if e.unread != nil {
		return e
	}
	class := &gatewayv1.GatewayClass{}
	e.unread = client.IgnoreNotFound(t.cluster.Get(ctx, client.ObjectKey{Name: string(gateway.Spec.GatewayClassName)}, class))
	e.vendor, e.listeners = vendorOf(string(class.Spec.ControllerName)), listenersOf(gateway)
	e.class, e.isIstio = class.Name, e.vendor == istioVendor
	if !e.isIstio {
		return e
	}
	// Istio deploys pods for a Gateway, unless its address names an existing Service.
	e.selector = map[string]string{gatewayNameLabel: gateway.Name}
	for _, address := range gateway.Spec.Addresses {
		name, _, _ := strings.Cut(address.Value, ".")
		service := &corev1.Service{}
		if ptr.Deref(address.Type, "") == gatewayv1.HostnameAddressType && t.cluster.Get(ctx, client.ObjectKey{Namespace: gateway.Namespace, Name: name}, service) == nil {
			e.selector = service.Spec.Selector
		}
	}
	pods, err := t.pods(ctx, gateway.Namespace, e.selector)
	e.ready, e.unread = readyOf(pods), err
	return e
}

// readMeshConfig finds the control plane of the proxy's revision by the names that Istio's charts use.
func (t *tracer) readMeshConfig(ctx context.Context, proxy *corev1.Pod) (_ mesh.Config, istiod client.ObjectKey, err error) {
	var suffix string
	if revision := cmp.Or(proxy.Annotations["istio.io/rev"], proxy.Labels["istio.io/rev"], "default"); revision != "default" {
		suffix = "-" + revision
	}
	for _, namespace := range []string{cmp.Or(t.RootNamespace, routing.DefaultSettings().RootNamespace), proxy.Namespace} {
		stored := &corev1.ConfigMap{}
		err = t.cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "istio" + suffix}, stored)
		if err == nil {
			config, err := mesh.ParseConfig(stored.Data["mesh"])
			return config, client.ObjectKey{Namespace: namespace, Name: "istiod" + suffix}, err
		}
	}
	return mesh.Config{}, client.ObjectKey{}, err
}

func isAboutGateway(why string) bool {
	return slices.Contains([]string{reason.GatewayNotFound, reason.GatewayNotProgrammed, reason.NoMatchingHost}, why)
}

func (w *walk) checkGateway(ctx context.Context) {
	c, e := w.chosen, w.gateway
	switch why := c.Outcome.Reason; {
	case why == reason.GatewayNotProgrammed:
		w.broken(stepGateway, why, 0, remedy(why), "%s", c.Outcome.Message)
	case isAboutGateway(why):
		w.broken(stepGateway, why, http.StatusNotFound, remedy(why), "%s", c.Outcome.Message)
	case c.host == "":
		w.broken(stepGateway, reason.NoMatchingHost, http.StatusNotFound, remedy(reason.NoMatchingHost),
			"%s serves %s on %s, and not on %s", e.name, c.route, shortList(c.Hosts), w.request.Host)
	case w.unread(stepGateway, e.unread):
	case len(e.selector) > 0 && e.pod() == nil:
		selector := labels.Set(e.selector).String()
		w.broken(stepGateway, reasonGatewayDown, 0, "Start its pods, or correct its selector: kubectl get pods --all-namespaces --selector "+selector,
			"%s has no ready pod with the labels %s", e.name, selector)
	case e.isIstio && e.pod() == nil:
		w.unknown(stepGateway, "%s has no selector, so any gateway's pods may run it", e.name)
	default:
		w.step(stepGateway, func(r *Report) string { return w.checkRunningGateway(ctx, r) })
	}
	for _, warning := range c.Outcome.Warnings {
		w.note("%s.", warning)
	}
}

func (w *walk) checkRunningGateway(ctx context.Context, r *Report) string {
	e := w.gateway
	r.include(w.once(fmt.Sprint("gateway", e.name, w.request.Host, w.chosen.Ports, w.address), func(r *Report) {
		w.checkListeners(ctx, r)
		if w.chosen.route.Kind == routes.HTTPRoute {
			w.checkTargeted(ctx, r, stepGateway, "Gateway", w.chosen.Gateway)
		}
		if e.isIstio {
			w.checkControlPlane(ctx, r)
			w.checkEntrance(ctx, r)
		} else {
			w.checkOtherGateway(ctx, r)
		}
	}))
	if e.pod() == nil {
		return e.name
	}
	for _, other := range e.ready {
		if identityOf(other) != identityOf(e.pod()) {
			r.unknown(stepGateway, "%s is run by pods with different identities, and only %s was followed", e.name, client.ObjectKeyFromObject(e.pod()))
		}
	}
	return fmt.Sprintf("%s, run by pod %s", e.name, client.ObjectKeyFromObject(e.pod()))
}

// checkOtherGateway looks for the gateway's Deployment by the usual labels, since a Gateway's status outlives its pods.
func (w *walk) checkOtherGateway(ctx context.Context, r *Report) {
	namespace, selector := w.chosen.Gateway.Namespace, map[string]string{gatewayNameLabel: w.chosen.Gateway.Name}
	if w.gateway.vendor == traefikVendor {
		namespace, selector = "", traefikLabels
	}
	var deployments appsv1.DeploymentList
	err := w.cluster.List(ctx, &deployments, client.InNamespace(namespace), client.MatchingLabels(selector))
	if namespace == "" {
		deployments.Items = outsideProfiles(ctx, w.tracer, deployments.Items)
	}
	isReady := func(deployment appsv1.Deployment) bool { return deployment.Status.ReadyReplicas > 0 }
	if !r.unread(stepGateway, err) && len(deployments.Items) > 0 && !slices.ContainsFunc(deployments.Items, isReady) {
		r.broken(stepGateway, reasonGatewayDown, 0, "Scale it up, or read its log.", "%s is run by Deployment %s, which has no ready pod",
			w.gateway.name, client.ObjectKeyFromObject(&deployments.Items[0]))
	}
}

func (w *walk) checkControlPlane(ctx context.Context, r *Report) {
	e := w.gateway
	if e.noConfig != nil {
		r.unknown(stepGateway, "The mesh's configuration could not be read: %v", e.noConfig)
		return
	}
	r.unevaluated(stepGateway, "In the mesh's configuration", e.Unevaluated)
	istiod := &appsv1.Deployment{}
	err := w.cluster.Get(ctx, e.istiod, istiod)
	// The control plane may run outside the cluster.
	if !read.Absent(err) && !r.unread(stepGateway, err) && istiod.Status.ReadyReplicas == 0 {
		r.unknown(stepGateway, "Deployment %s has no ready pod, so the proxies may have an older configuration", e.istiod)
	}
}
