package authorino

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Pods and Services are not watched, so the answer is checked again after this long.
const recheckPeriod = time.Minute

// inquiry finds out whether a proxy on the way of an owner's routes asks Authorino.
type inquiry struct {
	*mesh
	owner client.Object
	// doubts say why an answer is unknown, and failed is a read that is worth repeating.
	doubts []string
	failed error
	pods   map[string][]corev1.Pod
}

// asksAuthorino returns the worst answer for any host of the routes. An unknown one comes with its causes.
func (m *mesh) asksAuthorino(ctx context.Context, owner client.Object, routes []routing.Route) (_ answer, doubts string, _ error) {
	q := &inquiry{mesh: m, owner: owner, pods: map[string][]corev1.Pod{}}
	q.dependOn(m.settings.RootNamespace)
	q.dependOn(guard.WaypointNamespace(owner.GetNamespace(), m.settings))
	m.owners.RequeueAfter(client.ObjectKeyFromObject(owner), recheckPeriod)
	asks := yes
	for _, route := range routes {
		for _, host := range route.Hosts {
			host = canonical(host)
			onTheWay := q.atGateways(ctx, route, host)
			if onTheWay != yes {
				onTheWay = max(onTheWay, q.atBackends(ctx, route, host))
			}
			asks = min(asks, onTheWay)
		}
	}
	if asks != unknown {
		return asks, "", nil
	}
	return unknown, strings.Join(sets.List(sets.New(q.doubts...)), "; "), q.failed
}

func (q *inquiry) atGateways(ctx context.Context, route routing.Route, host string) answer {
	home := cmp.Or(q.owner.GetNamespace(), route.Namespace)
	istio, parents := route.Gateways, route.Gateways
	if len(route.Gateways) == 0 {
		istio, parents = q.settings.IstioGateways, []string{q.settings.GatewayNamespace + "/" + q.settings.GatewayName}
	}
	asks := yes
	for _, entry := range istio {
		if q.settings.UseIstio {
			asks = min(asks, q.atIstioGateway(ctx, canonical(entry), home, host))
		}
	}
	for _, entry := range parents {
		if q.settings.UseGatewayAPI {
			asks = min(asks, q.atParent(ctx, gateways.IstioKey(canonical(entry), home), host))
		}
	}
	return asks
}

func (q *inquiry) atIstioGateway(ctx context.Context, entry, home, host string) answer {
	key, gateway := gateways.IstioKey(entry, home), &istiov1.Gateway{}
	q.dependOn(key.Namespace)
	if entry == "mesh" || !q.mayHaveCustomPolicy(ctx, host) {
		return no
	}
	if !q.get(ctx, q.istio, key, gateway) {
		return q.doubt("Istio Gateway %s is missing or cannot be read", key)
	}
	// The selector also takes pods in other namespaces, but there any tenant can copy its labels.
	var pods []corev1.Pod
	for _, namespace := range sets.List(sets.New(key.Namespace, q.settings.RootNamespace)) {
		found, listed := q.listPods(ctx, namespace, gateway.Spec.GetSelector())
		if !listed {
			return unknown
		}
		pods = append(pods, found...)
	}
	if len(pods) == 0 {
		return q.doubt("Istio Gateway %s has no pod in its own namespace or in %s", key, q.settings.RootNamespace)
	}
	return q.atPods(ctx, pods, host)
}

func (q *inquiry) atParent(ctx context.Context, key client.ObjectKey, host string) answer {
	gateway, class := &gatewayv1.Gateway{}, &gatewayv1.GatewayClass{}
	if !q.get(ctx, q.parents, key, gateway) {
		return q.doubt("Gateway %s is missing or cannot be read", key)
	}
	isIstio := gateway.Spec.GatewayClassName == "istio"
	if q.get(ctx, q.classes, client.ObjectKey{Name: string(gateway.Spec.GatewayClassName)}, class) {
		isIstio = class.Spec.ControllerName == "istio.io/gateway-controller"
	}
	switch {
	case !isIstio:
		return q.doubt("Gateway %s is not Istio's", key)
	case !q.mayHaveCustomPolicy(ctx, host):
		return no
	case gateways.JoinsIngress(gateway):
		return q.doubt("Gateway %s runs on the pods of another ingress", key)
	}
	asks := q.byPolicies(ctx, host, func(p guard.CustomPolicy) bool { return p.AppliesToGateway(key) }, key.Namespace)
	if asks == yes {
		return yes
	}
	pods, _ := q.listPods(ctx, key.Namespace, map[string]string{"gateway.networking.k8s.io/gateway-name": key.Name})
	if len(pods) == 0 {
		return q.doubt("no policy targets Gateway %s, and no pod of it was found", key)
	}
	return max(asks, q.atPods(ctx, pods, host))
}

func (q *inquiry) atBackends(ctx context.Context, route routing.Route, host string) answer {
	if !q.mayHaveCustomPolicy(ctx, host) {
		return no
	}
	asks := yes
	for _, backend := range route.Backends() {
		if backend.Group != "" || backend.Kind != "Service" {
			asks = min(asks, q.doubt("%s %s is not a Service", backend.Kind, backend.Name))
			continue
		}
		key := client.ObjectKey{Namespace: cmp.Or(backend.Namespace, q.owner.GetNamespace(), route.Namespace), Name: backend.Name}
		asks = min(asks, q.atService(ctx, key, host))
	}
	if asks == yes && slices.ContainsFunc(route.Rules, func(rule routing.Rule) bool { return rule.RewriteHost != "" }) {
		return q.doubt("route %s rewrites Host before Authorino sees it", route.Name)
	}
	return asks
}

func (q *inquiry) atService(ctx context.Context, key client.ObjectKey, host string) answer {
	service := &corev1.Service{}
	if !q.succeeded("read Service "+key.String(), q.owners.Server.Get(ctx, key, service)) {
		return unknown
	}
	pods, listed := q.listPods(ctx, key.Namespace, service.Spec.Selector)
	if !listed {
		return unknown
	}
	// Package ambient sends requests through the waypoint unless a pod has a sidecar.
	if q.settings.Waypoint != "" && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return guard.HasSidecar(&pod) }) {
		atWaypoint := q.byPolicies(ctx, host, func(p guard.CustomPolicy) bool { return p.AppliesToWaypoint(key, q.settings) },
			key.Namespace, guard.WaypointNamespace(key.Namespace, q.settings))
		if atWaypoint != no || len(pods) > 0 {
			return atWaypoint
		}
	}
	if len(pods) == 0 {
		return q.doubt("Service %s has no pod", key)
	}
	asks := yes
	for i := range pods {
		switch action := guard.ThroughSidecar(&pods[i], service); {
		case guard.IsCaptured(&pods[i]) && q.settings.Waypoint == "":
			asks = min(asks, q.doubt("Service %s is in ambient mode, and AMBIENT_WAYPOINT is unset", key))
		case action == guard.Withdraw:
			return no
		case action == guard.Hold:
			asks = min(asks, q.atPods(ctx, pods[i:i+1], host), q.doubt("pod %s changes its sidecar", pods[i].Name))
		default:
			asks = min(asks, q.atPods(ctx, pods[i:i+1], host))
		}
	}
	return asks
}

func (q *inquiry) atPods(ctx context.Context, pods []corev1.Pod, host string) answer {
	asks := yes
	for i := range pods {
		asks = min(asks, q.byPolicies(ctx, host, func(p guard.CustomPolicy) bool { return p.AppliesToPod(&pods[i]) }, pods[i].Namespace))
	}
	return asks
}

// byPolicies goes by the policies that apply, of the namespaces and of the root namespace.
func (q *inquiry) byPolicies(ctx context.Context, host string, applies func(guard.CustomPolicy) bool, namespaces ...string) answer {
	asks := no
	for namespace := range sets.New(namespaces...).Insert(q.settings.RootNamespace) {
		q.dependOn(namespace)
		objects, err := q.policies.List(ctx, namespace)
		if !fault.NotServed(err) && !q.succeeded("list AuthorizationPolicies in "+namespace, err) {
			asks = max(asks, unknown)
		}
		for _, object := range objects {
			policy, isCustom := guard.AsCustom(object)
			switch {
			case watch.IsStub(object):
				asks = max(asks, q.doubt("AuthorizationPolicy %s/%s is too large to read", namespace, object.GetName()))
			case isCustom && applies(policy):
				byPolicy := policyAsks(policy, q.providers, host)
				if byPolicy == unknown {
					q.doubt("%s may leave out requests, or its provider %q is not in AUTHORINO_PROVIDER", policy, policy.Provider())
				}
				asks = max(asks, byPolicy)
			}
		}
	}
	return asks
}

// mayHaveCustomPolicy is false if no policy in the whole cluster can be the one, whatever its proxies.
func (q *inquiry) mayHaveCustomPolicy(ctx context.Context, host string) bool {
	objects, err := q.policies.List(ctx, metav1.NamespaceAll)
	if fault.NotServed(err) {
		return false
	}
	seesAll := err == nil && q.owners.Scope(q.settings.RootNamespace) == metav1.NamespaceAll
	return !seesAll || slices.ContainsFunc(objects, func(object client.Object) bool {
		policy, isCustom := guard.AsCustom(object)
		return watch.IsStub(object) || isCustom && policyAsks(policy, q.providers, host) != no
	})
}

// listPods returns the pods that have not ended, and none for an empty selector.
func (q *inquiry) listPods(ctx context.Context, namespace string, selector map[string]string) (_ []corev1.Pod, listed bool) {
	key := fmt.Sprint(namespace, selector)
	if pods, known := q.pods[key]; known || len(selector) == 0 {
		return pods, true
	}
	var list corev1.PodList
	err := q.owners.Server.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels(selector))
	if !q.succeeded("list pods in "+namespace, err) {
		return nil, false
	}
	q.pods[key] = slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
	return q.pods[key], true
}

func (q *inquiry) get(ctx context.Context, from gateways.Watch, key client.ObjectKey, into client.Object) bool {
	q.dependOn(key.Namespace)
	presence := from.Get(ctx, key, into)
	if presence == gateways.Unknown {
		q.failed = fmt.Errorf("read gateway %s: %w", key, watch.ErrUnknown)
	}
	return presence == gateways.Found
}

func (q *inquiry) succeeded(action string, err error) bool {
	if err == nil {
		return true
	}
	q.doubt("cannot %s: %v", action, err)
	if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && watch.Unavailable(err) == nil {
		q.failed = errors.Join(q.failed, fmt.Errorf("%s: %w", action, err))
	}
	return false
}

func (q *inquiry) doubt(format string, args ...any) answer {
	q.doubts = append(q.doubts, fmt.Sprintf(format, args...))
	return unknown
}

func (q *inquiry) dependOn(namespace string) {
	if namespace != q.owner.GetNamespace() {
		q.shared.LoadOrStore(namespace, true)
	}
}
