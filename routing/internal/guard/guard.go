// Package guard keeps the AuthorizationPolicies of a route's Services, and says whether the route may
// exist. Package ambient describes the policies.
package guard

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// maxPolicySize limits what is cached of someone else's policy. A grant has under 2 KiB.
const maxPolicySize = 256 << 10

// Options is ambient.Options.
type Options struct {
	Service  func(ctx context.Context, owner client.Object, name string) (*corev1.Service, error)
	Pods     func(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error)
	Template func(ctx context.Context, owner client.Object) (*corev1.PodTemplateSpec, error)
}

// Guard keeps the policies of one kind of owner. In each reconcile, call [Guard.Protect], do to the route
// what the verdict says, and call [Guard.Prune].
//
// With neither a waypoint nor RequireMeshAuthorization in its settings, it watches only its own policies,
// in order to remove them.
type Guard struct {
	settings routing.Settings
	options  Options
	own      *childset.Set[*unstructured.Unstructured]
	// These three are unset if no setting needs them.
	policies, namespaces *watch.Kind
	waypoints            gateways.Watch
}

// New adds a guard to what the owners' controller watches. Its name starts the names of its policies.
func New(owners *watch.Owners, name string, settings routing.Settings, options Options) (*Guard, error) {
	if options.Pods == nil {
		options.Pods = func(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error) {
			var pods corev1.PodList
			err := owners.Server.List(ctx, &pods, client.InNamespace(service.Namespace), client.MatchingLabels(service.Spec.Selector))
			return pods.Items, err
		}
	}
	if options.Service == nil {
		options.Service = func(ctx context.Context, owner client.Object, name string) (*corev1.Service, error) {
			service := &corev1.Service{}
			return service, owners.Server.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, service)
		}
	}
	g := &Guard{settings: settings, options: options}
	var ownErr, policiesErr, namespacesErr, waypointsErr error
	g.own, ownErr = childset.New(owners, untyped.Empty(policyKind), childset.Options{Name: name, Unwanted: !g.isOn()})
	via := waypointFor("", settings)
	if g.isOn() || g.checksProfiles() {
		g.policies, policiesErr = owners.Watch(untyped.Empty(policyKind), watch.Options{
			Transform: trimPolicy, SizeLimit: func(client.Object) int { return maxPolicySize }, Affects: g.reachOf,
			AlsoIn:   []string{settings.RootNamespace, via.namespace},
			Quiet:    true, // the other watch of this kind logs
			Unwanted: !g.isOn(),
		})
		g.namespaces, namespacesErr = owners.Watch(emptyNamespace(), watch.Options{
			Affects: func(namespace client.Object) (string, bool) { return namespace.GetName(), true },
		})
	}
	if g.isOn() {
		g.waypoints, waypointsErr = gateways.NewWatch(owners, &gatewayv1.Gateway{}, watch.Options{
			AlsoIn: []string{via.namespace},
			Affects: func(gateway client.Object) (string, bool) {
				if via.namespace == "" {
					return gateway.GetNamespace(), gateway.GetName() == via.name
				}
				return metav1.NamespaceAll, gateway.GetName() == via.name && gateway.GetNamespace() == via.namespace
			},
		})
	}
	return g, errors.Join(ownErr, policiesErr, namespacesErr, waypointsErr)
}

func (g *Guard) isOn() bool { return g.settings.Waypoint != "" }

// checksProfiles is false with no back end on, since there is then no route to refuse.
func (g *Guard) checksProfiles() bool {
	return g.settings.RequireMeshAuthorization && (g.settings.UseIstio || g.settings.UseGatewayAPI)
}

// reachOf says which owners to requeue when a policy changes.
func (g *Guard) reachOf(object client.Object) (namespace string, affected bool) {
	if namespace = object.GetNamespace(); namespace == g.settings.RootNamespace || namespace == waypointFor("", g.settings).namespace {
		namespace = metav1.NamespaceAll
	}
	return namespace, mayMatter(object)
}

func emptyNamespace() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}
