package publish

import (
	"context"
	"errors"
	"maps"
	"slices"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/feature"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/sources"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
)

// gatewayReader reads the gateways that the settings name. It watches only the kinds that the back ends
// that are on have a use for.
type gatewayReader struct {
	sources.Group
	settings                routing.Settings
	istio, parents, classes gateways.Watch
	server                  client.Reader
}

func newGatewayReader(mgr manager.Manager, owner client.Object, settings routing.Settings) (*gatewayReader, error) {
	g := &gatewayReader{settings: settings, server: mgr.GetAPIReader()}
	var errs []error
	watch := func(empty client.Object, matters func(client.Object) bool, homes ...string) gateways.Watch {
		// These are optional, so a controller without the right to read them asks again only rarely.
		w, err := gateways.NewWatch(mgr, owner, empty, kinds.Options{
			Unwanted: true, AlsoIn: homes,
			Affects: func(changed client.Object) (string, bool) { return metav1.NamespaceAll, matters(changed) },
		})
		errs, g.Group = append(errs, err), append(g.Group, w)
		return w
	}
	if settings.UseIstio || settings.UseGatewayAPI && !settings.RemoveVirtualServices {
		var homes, names []string
		for _, entry := range settings.IstioGateways {
			key := gateways.IstioKey(entry, "")
			if names = append(names, key.Name); key.Namespace != "" {
				homes = append(homes, key.Namespace)
			}
		}
		// A VirtualService that is left from earlier settings may name any gateway.
		g.istio = watch(&istiov1.Gateway{}, func(changed client.Object) bool {
			return !settings.UseIstio || slices.Contains(names, changed.GetName())
		}, homes...)
	}
	if settings.UseGatewayAPI {
		g.parents = watch(&gatewayv1.Gateway{}, func(changed client.Object) bool { return client.ObjectKeyFromObject(changed) == g.parentKey() }, settings.GatewayNamespace)
		g.classes = watch(&gatewayv1.GatewayClass{}, func(client.Object) bool { return true })
	}
	return g, errors.Join(errs...)
}

func (g *gatewayReader) parentKey() client.ObjectKey {
	return client.ObjectKey{Namespace: g.settings.GatewayNamespace, Name: g.settings.GatewayName}
}

// parent returns the HTTPRoutes' Gateway.
func (g *gatewayReader) parent(ctx context.Context) (*gatewayv1.Gateway, gateways.Presence) {
	gateway := &gatewayv1.Gateway{}
	return gateway, g.parents.Get(ctx, g.parentKey(), gateway)
}

// withFeatures returns the settings with what the Gateway's class says of itself, where the operator
// has said nothing. It is not known if the API server has not answered.
func (g *gatewayReader) withFeatures(ctx context.Context) (_ routing.Settings, known bool) {
	settings, class := g.settings, &gatewayv1.GatewayClass{}
	gateway, presence := g.parent(ctx)
	if presence == gateways.Found {
		presence = g.classes.Get(ctx, client.ObjectKey{Name: string(gateway.Spec.GatewayClassName)}, class)
	}
	if listed := class.Status.SupportedFeatures; len(listed) > 0 {
		settings.GatewayFeatures = map[string]bool{}
		for _, name := range feature.Listed {
			settings.GatewayFeatures[name] = slices.Contains(listed, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(name)})
		}
		maps.Copy(settings.GatewayFeatures, g.settings.GatewayFeatures)
	}
	return settings, presence != gateways.Unknown
}

// istioService is what a VirtualService's gateways do with it.
type istioService struct {
	addresses []gateways.Address
	// missing and unmatched are the gateways that do not exist, and those that serve none of its hosts.
	missing, unmatched []string
	// unread is set if a gateway could not be read, and unknown if that may pass.
	unread, unknown bool
	// inMesh says that sidecars serve it too.
	inMesh bool
}

func (g *gatewayReader) serviceOf(ctx context.Context, service *istiov1.VirtualService) (found istioService) {
	for _, entry := range service.Spec.GetGateways() {
		if entry == "mesh" {
			found.inMesh = true
			continue
		}
		key, gateway := gateways.IstioKey(entry, service.Namespace), &istiov1.Gateway{}
		switch presence := g.istio.Get(ctx, key, gateway); presence {
		case gateways.Found:
			addresses := gateways.OfIstio(gateway, service.Namespace, service.Spec.GetHosts())
			if found.addresses = append(found.addresses, addresses...); len(addresses) == 0 {
				found.unmatched = append(found.unmatched, key.String())
			}
		case gateways.Missing:
			found.missing = append(found.missing, key.String())
		case gateways.NotServed, gateways.Hidden, gateways.Unknown:
			found.unread, found.unknown = true, found.unknown || presence == gateways.Unknown
		}
	}
	return found
}
