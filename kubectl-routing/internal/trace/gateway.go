package trace

import (
	"context"
	"net/http"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

const gatewayNameLabel = "gateway.networking.k8s.io/gateway-name"

// runningGateway is a gateway with the pods that run it. Gateways of both kinds may share those.
type runningGateway struct {
	name string
	// selector is empty if the gateway does not say which pods those are.
	selector map[string]string
	pods     []corev1.Pod
	isIstio  bool
	unread   error
}

// pod returns nil if none is ready.
func (e runningGateway) pod() *corev1.Pod { return firstReady(e.pods) }

func firstReady(pods []corev1.Pod) *corev1.Pod {
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return workload.IsReady(&pod) }); i >= 0 {
		return &pods[i]
	}
	return nil
}

func (e runningGateway) is(other runningGateway) bool {
	return e.name == other.name || e.pod() != nil && slices.ContainsFunc(other.pods, func(pod corev1.Pod) bool { return pod.UID == e.pod().UID })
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
	if c.route.Kind == routes.VirtualService {
		gateway, e := &istiov1.Gateway{}, runningGateway{name: "Istio Gateway " + c.Gateway.String(), isIstio: true}
		if e.unread = t.cluster.Get(ctx, c.Gateway, gateway); e.unread == nil {
			e.selector = gateway.Spec.GetSelector()
			e.pods, e.unread = t.pods(ctx, "", e.selector)
		}
		return e
	}
	gateway, e := &gatewayv1.Gateway{}, runningGateway{name: "Gateway " + c.Gateway.String()}
	if e.unread = t.cluster.Get(ctx, c.Gateway, gateway); e.unread != nil {
		return e
	}
	class := &gatewayv1.GatewayClass{}
	e.unread = client.IgnoreNotFound(t.cluster.Get(ctx, client.ObjectKey{Name: string(gateway.Spec.GatewayClassName)}, class))
	if e.isIstio = strings.HasPrefix(string(class.Spec.ControllerName), "istio.io/"); !e.isIstio {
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
	e.pods, e.unread = t.pods(ctx, gateway.Namespace, e.selector)
	return e
}

func isAboutGateway(why string) bool {
	return slices.Contains([]string{reason.GatewayNotFound, reason.GatewayNotProgrammed, reason.NoMatchingHost}, why)
}

func (w *walk) checkGateway(ctx context.Context, c candidate) runningGateway {
	e := w.runningGatewayOf(ctx, c)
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
		w.broken(stepGateway, "GatewayNotRunning", 0, "Start its pods, or correct its selector: kubectl get pods --all-namespaces --selector "+selector,
			"%s has no ready pod with the labels %s", e.name, selector)
	case e.pod() != nil:
		w.ok(stepGateway, "%s, run by pod %s", e.name, client.ObjectKeyFromObject(e.pod()))
	default:
		w.ok(stepGateway, "%s", e.name)
	}
	for _, warning := range c.Outcome.Warnings {
		w.note("%s.", warning)
	}
	return e
}
