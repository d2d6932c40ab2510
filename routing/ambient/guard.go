package ambient

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/sources"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// Options are the optional parts of a [Guard]. It reads Services and pods, but does not watch them: the controller must
// requeue an owner when its Service or pods change, and so usually has both in a cache already.
type Options struct {
	// Role tells apart several guards for one kind of owner, and starts the names of its policies. It is a
	// DNS label. Default none.
	Role string
	// Service returns a Service in the owner's namespace, or a NotFound error. Default a request to
	// the API server.
	Service func(ctx context.Context, owner client.Object, name string) (*corev1.Service, error)
	// Pods returns the pods that a Service selects, with at least their metadata, phase, IP, hostNetwork,
	// and their containers' names and ports. Default a request to the API server.
	Pods func(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error)
	// Template returns the template of the owner's next pod, or nil. [routing.Settings.RequireMeshAuthorization]
	// goes by it while there is no pod. Default a template without labels or annotations.
	Template func(ctx context.Context, owner client.Object) (*corev1.PodTemplateSpec, error)
}

// PodsFrom returns an [Options.Pods] that lists them from a reader, such as a manager's cache.
func PodsFrom(reader client.Reader) func(context.Context, *corev1.Service) ([]corev1.Pod, error) {
	return func(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error) {
		var pods corev1.PodList
		err := reader.List(ctx, &pods, client.InNamespace(service.Namespace), client.MatchingLabels(service.Spec.Selector))
		return pods.Items, err
	}
}

// Guard keeps the policies of one kind of owner. It is a source for that owner's controller. In each
// reconcile, call [Guard.Protect], do to the route what the verdict says, and call [Guard.Prune].
//
// With neither a waypoint nor RequireMeshAuthorization in its settings, it watches only its own policies,
// in order to remove them.
type Guard struct {
	settings routing.Settings
	options  Options
	own      *policySet
	// These three are unset if no setting needs them.
	policies, namespaces *kinds.Watch
	waypoints            gateways.Watch
	sources              sources.Group
}

// NewGuard returns a guard for owners of the same kind as the empty object owner.
func NewGuard(mgr manager.Manager, owner client.Object, settings routing.Settings, options Options) (*Guard, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	if options.Pods == nil {
		options.Pods = PodsFrom(mgr.GetAPIReader())
	}
	if options.Service == nil {
		options.Service = func(ctx context.Context, owner client.Object, name string) (*corev1.Service, error) {
			service := &corev1.Service{}
			return service, mgr.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, service)
		}
	}
	g := &Guard{settings: settings, options: options}
	var ownErr, policiesErr, namespacesErr, waypointsErr error
	g.own, ownErr = owned.NewSet(mgr, owner, untyped.Empty(policyKind), owned.Options{Role: options.Role, Unwanted: !g.isOn()})
	g.sources = sources.Group{g.own}
	via := waypointFor("", settings)
	home := slices.DeleteFunc([]string{via.namespace}, func(name string) bool { return name == "" })
	if g.isOn() || g.checksProfiles() {
		g.policies, policiesErr = kinds.NewWatch(mgr, owner, untyped.Empty(policyKind), kinds.Options{
			Transform: trimPolicy, Affects: g.reachOf,
			AlsoIn:   append([]string{settings.RootNamespace}, home...),
			Quiet:    true, // the other watch of this kind logs
			Unwanted: !g.isOn(),
		})
		g.namespaces, namespacesErr = kinds.NewWatch(mgr, owner, emptyNamespace(), kinds.Options{
			Affects: func(namespace client.Object) (string, bool) { return namespace.GetName(), true },
		})
		g.sources = append(g.sources, g.policies, g.namespaces)
	}
	if g.isOn() {
		g.waypoints, waypointsErr = gateways.NewWatch(mgr, owner, &gatewayv1.Gateway{}, kinds.Options{
			AlsoIn: home,
			Affects: func(gateway client.Object) (string, bool) {
				if via.namespace == "" {
					return gateway.GetNamespace(), gateway.GetName() == via.name
				}
				return metav1.NamespaceAll, gateway.GetName() == via.name && gateway.GetNamespace() == via.namespace
			},
		})
		g.sources = append(g.sources, g.waypoints)
	}
	if err := errors.Join(ownErr, policiesErr, namespacesErr, waypointsErr); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *Guard) isOn() bool { return g.settings.Waypoint != "" }

// checksProfiles is false with no back end on, since there is then no route to refuse.
func (g *Guard) checksProfiles() bool {
	return g.settings.RequireMeshAuthorization && (g.settings.UseIstio || g.settings.UseGatewayAPI)
}

// reachOf says which owners to requeue when a policy changes.
func (g *Guard) reachOf(object client.Object) (namespace string, affected bool) {
	changed, ok := object.(*unstructured.Unstructured)
	if namespace = object.GetNamespace(); namespace == g.settings.RootNamespace || namespace == waypointFor("", g.settings).namespace {
		namespace = metav1.NamespaceAll
	}
	return namespace, ok && policy{changed}.matters()
}

func emptyNamespace() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}

// Start watches policies, namespaces and waypoints until ctx ends. The controller calls it.
func (g *Guard) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	return g.sources.Start(ctx, queue)
}

// WaitForSync returns once they are known, or known to be out of reach. The controller calls it.
func (g *Guard) WaitForSync(ctx context.Context) error { return g.sources.WaitForSync(ctx) }

// String names the guard in the controller's log.
func (g *Guard) String() string { return "ambient authorization" }
