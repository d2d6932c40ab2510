package routemodel

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// The gateways and namespaces that the routes use, and that a test on a real gateway provides.
const (
	Public = "istio-system/public"
	Inner  = "istio-system/inner"
	Mesh   = "mesh"

	Tenant   = "research"
	Platform = "platform"
	Central  = "routes"
)

// SettingsFor returns the default settings, with the gateway for both back ends.
func SettingsFor(gateway string) routing.Settings {
	settings := routing.DefaultSettings()
	settings.IstioGateways = []string{gateway}
	settings.GatewayNamespace, settings.GatewayName, _ = strings.Cut(gateway, "/")
	return settings
}

// Services are the ports of the Services that some routes need. No gateway of the tests has other
// kinds of back end, so a Service of the same name stands in for each of those.
type Services map[client.ObjectKey][]int32

// Add takes the owner's namespace.
func (s Services) Add(owner string, route routing.Route) {
	for _, backend := range route.Backends() {
		if key := (client.ObjectKey{Namespace: cmp.Or(backend.Namespace, owner, route.Namespace), Name: backend.Name}); !slices.Contains(s[key], backend.Port) {
			s[key] = append(s[key], backend.Port)
		}
	}
}

// OnServices returns the answer of a cluster that has those stand-ins.
func (a Answer) OnServices() Answer {
	shares := Shares{}
	for backend, share := range a.Backends {
		backend.Group, backend.Kind = "", ""
		shares[backend] += share
	}
	a.Backends = shares
	return a
}

// Deployable returns a copy of the route that leads to those stand-ins, after the ReferenceGrants that it needs.
func Deployable(route *gatewayv1.HTTPRoute) (objects []client.Object) {
	route = route.DeepCopy()
	granted := map[string]bool{}
	for _, rule := range route.Spec.Rules {
		for _, ref := range rule.BackendRefs {
			if *ref.Group, *ref.Kind = "", "Service"; ref.Namespace == nil || granted[string(*ref.Namespace)] {
				continue
			}
			granted[string(*ref.Namespace)] = true
			objects = append(objects, &gatewayv1beta1.ReferenceGrant{
				ObjectMeta: metav1.ObjectMeta{Namespace: string(*ref.Namespace), Name: route.Name},
				Spec: gatewayv1beta1.ReferenceGrantSpec{
					From: []gatewayv1beta1.ReferenceGrantFrom{{Group: gatewayv1.GroupName, Kind: "HTTPRoute", Namespace: gatewayv1.Namespace(route.Namespace)}},
					To:   []gatewayv1beta1.ReferenceGrantTo{{Kind: "Service"}},
				},
			})
		}
	}
	return append(objects, route)
}

// CreateNamespaces leaves those that exist as they are.
func CreateNamespaces(t testing.TB, c client.Client) {
	t.Helper()
	for _, name := range []string{Tenant, Platform, Central} {
		if err := c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreAlreadyExists(err) != nil {
			t.Fatal(err)
		}
	}
}

// Create creates the objects, and deletes them when the test ends.
func Create(t testing.TB, c client.Client, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		if err := c.Create(t.Context(), object, client.FieldValidation("Strict")); err != nil {
			t.Fatalf("create %T %s: %v", object, object.GetName(), err)
		}
		t.Cleanup(func() {
			if err := c.Delete(context.Background(), object); err != nil {
				t.Error(err)
			}
		})
	}
}
