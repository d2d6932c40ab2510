package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// gatewayReader reads the gateways that the settings or the routes name. It watches only the kinds that the back ends
// that are on have a use for.
type gatewayReader struct {
	settings                routing.Settings
	istio, parents, classes gateways.Watch
	server                  client.Reader
	// shared has the key of each gateway that an owner in another namespace has asked about.
	shared sync.Map
}

func newGatewayReader(owners *watch.Owners, settings routing.Settings) (*gatewayReader, error) {
	g := &gatewayReader{settings: settings, server: owners.Server}
	var errs []error
	follow := func(empty client.Object, homes ...string) gateways.Watch {
		// These are optional, so a controller without RBAC permission to read them retries only rarely.
		w, err := gateways.NewWatch(owners, empty, watch.Options{Unwanted: true, AlsoIn: homes, Affects: g.affectedOwners})
		errs = append(errs, err)
		return w
	}
	if settings.UseIstio || settings.UseGatewayAPI && !settings.RemoveVirtualServices {
		var homes []string
		for _, entry := range settings.IstioGateways {
			homes = append(homes, gateways.IstioKey(entry, "").Namespace)
		}
		g.istio = follow(&istiov1.Gateway{}, homes...)
	}
	if settings.UseGatewayAPI {
		g.parents, g.classes = follow(&gatewayv1.Gateway{}, settings.GatewayNamespace), follow(&gatewayv1.GatewayClass{})
	}
	return g, errors.Join(errs...)
}

// affectedOwners says which owners to requeue when a gateway or a class changes.
func (g *gatewayReader) affectedOwners(changed client.Object) (namespace string, affected bool) {
	if _, shared := g.shared.Load(client.ObjectKeyFromObject(changed)); shared {
		return metav1.NamespaceAll, true
	}
	return changed.GetNamespace(), true
}

// parent is a Gateway that an HTTPRoute attaches to.
type parent struct {
	key client.ObjectKey
	// section is empty for all listeners.
	section string
}

func (p parent) String() string { return "Gateway " + p.key.String() }

func parentOf(ref gatewayv1.ParentReference, routeNamespace string) parent {
	namespace := string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(routeNamespace)))
	return parent{client.ObjectKey{Namespace: namespace, Name: string(ref.Name)}, string(ptr.Deref(ref.SectionName, ""))}
}

// parentsOf returns the Gateways of the route of an owner in the namespace, and requeues it when they change.
func (g *gatewayReader) parentsOf(namespace string, route routing.Route) []parent {
	var parents []parent
	for _, gateway := range route.Gateways {
		home, name, _ := strings.Cut(strings.ToLower(strings.TrimSpace(gateway)), "/")
		parents = append(parents, parent{key: client.ObjectKey{Namespace: home, Name: name}})
	}
	if len(parents) == 0 {
		parents = []parent{{client.ObjectKey{Namespace: g.settings.GatewayNamespace, Name: g.settings.GatewayName}, g.settings.GatewaySection}}
	}
	for _, p := range parents {
		g.follow(namespace, p.key)
	}
	return parents
}

func (g *gatewayReader) follow(ownerNamespace string, gateway client.ObjectKey) {
	if gateway.Namespace != ownerNamespace {
		g.shared.LoadOrStore(gateway, true)
	}
}

// source reads the caches, and requeues the namespace's owners when a gateway that it has read changes.
func (g *gatewayReader) source(ownerNamespace string) gatewaySource {
	return gatewaySource{get: func(ctx context.Context, key client.ObjectKey, into client.Object) (gateways.Presence, error) {
		g.follow(ownerNamespace, key)
		if _, isIstio := into.(*istiov1.Gateway); isIstio {
			return g.istio.Get(ctx, key, into), nil
		}
		return g.parents.Get(ctx, key, into), nil
	}}
}

func (g *gatewayReader) attach(ctx context.Context, ownerNamespace string, route client.Object) []attachment {
	return g.source(ownerNamespace).attach(ctx, route)
}

// withFeatures returns the settings without the features that the GatewayClass does not support. What
// the operator has set for a feature takes precedence.
func (g *gatewayReader) withFeatures(ctx context.Context, parents []parent) (routing.Settings, error) {
	settings := g.settings
	settings.GatewayFeatures = map[string]bool{}
	for _, p := range parents {
		gateway, class := &gatewayv1.Gateway{}, &gatewayv1.GatewayClass{}
		presence := g.parents.Get(ctx, p.key, gateway)
		if presence == gateways.Found {
			presence = g.classes.Get(ctx, client.ObjectKey{Name: string(gateway.Spec.GatewayClassName)}, class)
		}
		if presence == gateways.Unknown {
			return settings, fmt.Errorf("read the features of %s: %w", p, watch.ErrUnknown)
		}
		for _, name := range feature.Listed {
			if listed := class.Status.SupportedFeatures; len(listed) > 0 && !slices.Contains(listed, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(name)}) {
				settings.GatewayFeatures[name] = false
			}
		}
	}
	maps.Copy(settings.GatewayFeatures, g.settings.GatewayFeatures)
	return settings, nil
}
