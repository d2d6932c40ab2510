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
	istio, parents, classes gateways.Watch
	// shared has the key of each gateway that an owner in another namespace has asked about.
	shared sync.Map
}

func newGatewayReader(owners *watch.Owners, settings routing.Settings) (*gatewayReader, error) {
	g := &gatewayReader{}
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

// cachedGateways reads the caches, and has the owner requeued when a gateway that it has read changes.
func (c *call) cachedGateways() gatewaySource {
	return gatewaySource{get: func(ctx context.Context, key client.ObjectKey, into client.Object) (gateways.Presence, error) {
		if key.Namespace != c.owner.GetNamespace() {
			c.gateways.shared.LoadOrStore(key, true)
		}
		if _, isIstio := into.(*istiov1.Gateway); isIstio {
			return c.gateways.istio.Get(ctx, key, into), nil
		}
		return c.gateways.parents.Get(ctx, key, into), nil
	}}
}

// buildHTTPRoute does without the features that the class of one of the route's Gateways does not support. What
// the operator has set for a feature takes precedence.
func (c *call) buildHTTPRoute(ctx context.Context, route routing.Route) (client.Object, error) {
	settings, parents := c.settings, route.Gateways
	if len(parents) == 0 {
		parents = []string{settings.GatewayNamespace + "/" + settings.GatewayName}
	}
	settings.GatewayFeatures = map[string]bool{}
	for _, entry := range parents {
		key, gateway, class := gateways.IstioKey(strings.ToLower(strings.TrimSpace(entry)), ""), &gatewayv1.Gateway{}, &gatewayv1.GatewayClass{}
		presence, _ := c.cachedGateways().get(ctx, key, gateway)
		if presence == gateways.Found {
			presence = c.gateways.classes.Get(ctx, client.ObjectKey{Name: string(gateway.Spec.GatewayClassName)}, class)
		}
		if presence == gateways.Unknown {
			return nil, fmt.Errorf("read the features of Gateway %s: %w", key, watch.ErrUnknown)
		}
		for _, name := range feature.Listed {
			if listed := class.Status.SupportedFeatures; len(listed) > 0 && !slices.Contains(listed, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(name)}) {
				settings.GatewayFeatures[name] = false
			}
		}
	}
	maps.Copy(settings.GatewayFeatures, c.settings.GatewayFeatures)
	return routing.BuildHTTPRoute(c.owner.GetNamespace(), route, settings)
}
