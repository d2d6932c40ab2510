// Package shapes describes routes that real controllers and manifests use, each with example requests
// and the answers that the original gives. The names of objects and hosts are made up.
package shapes

import (
	"errors"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Shape is what one owner publishes.
type Shape struct {
	// Name is "<shape>", or "<shape>.<variant>".
	Name string
	// Owner is the owner's namespace, or empty if it is cluster-scoped.
	Owner  string
	Routes []routing.Route
	// HTTPRouteNamespace is the setting of that name.
	HTTPRouteNamespace string
	// NoVirtualService and NoHTTPRoute name the field that a back end cannot express.
	NoVirtualService, NoHTTPRoute string
	// Drops says what of the original is lost. Such a shape does not count as expressed.
	Drops string
	// Examples start with a request that is forwarded.
	Examples []Example
}

// All returns every shape and variant.
func All() []Shape {
	return slices.Concat(kubeflow(), kserveStandard(), kserveKnative(), kserveLLM(), openDataHub(), others())
}

// Family is the name without the variant.
func (s Shape) Family() string {
	family, _, _ := strings.Cut(s.Name, ".")
	return family
}

// VirtualServices returns none if a route is refused.
func (s Shape) VirtualServices() ([]*istiov1.VirtualService, error) {
	return buildAll(s, routing.BuildVirtualService)
}

// HTTPRoutes returns none if a route is refused.
func (s Shape) HTTPRoutes() ([]*gatewayv1.HTTPRoute, error) {
	return buildAll(s, routing.BuildHTTPRoute)
}

func buildAll[T any](s Shape, build func(string, routing.Route, routing.Settings) (T, error)) ([]T, error) {
	settings := routemodel.SettingsFor(routemodel.Public)
	settings.HTTPRouteNamespace, settings.SharedHosts = s.HTTPRouteNamespace, []string{sharedHost}
	objects, errs := make([]T, len(s.Routes)), make([]error, len(s.Routes))
	for i, route := range s.Routes {
		objects[i], errs[i] = build(s.Owner, route, settings)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return objects, nil
}

// Services returns those of every shape.
func Services() routemodel.Services {
	services := routemodel.Services{}
	for _, shape := range All() {
		for _, route := range shape.Routes {
			services.Add(shape.Owner, route)
		}
	}
	return services
}

func route(name string, rules ...routing.Rule) routing.Route {
	return routing.Route{Name: name, Rules: rules}
}

func onHost(host, name string, rules ...routing.Rule) routing.Route {
	return routing.Route{Name: name, Hosts: []string{host}, Rules: rules}
}
