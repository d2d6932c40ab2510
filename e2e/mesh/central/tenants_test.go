package central_test

import (
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// Both teams' owners have the same names, and the one writes only in its own namespace.
func TestNothingThatATenantWritesTouchesAnothersRoute(t *testing.T) {
	central := harness.Namespace(t)
	admit(t, central)
	running := startAll(t, central)
	other, tenant := newTeam(t), newTeam(t)
	other.awaitServed(t)
	tenant.awaitServed(t)
	running.writes(t, central)
	running.stop(t)
	theirs := other.awaitRoutes(t, central, len(other.owners))

	for _, route := range theirs {
		// A copy has valid marks, but for the central namespace. The second has them for where it is.
		for _, name := range []string{route.Name, "marked-" + route.Name} {
			copied := &gatewayv1.HTTPRoute{Spec: route.Spec, ObjectMeta: metav1.ObjectMeta{
				Namespace: tenant.name, Name: name, Labels: route.Labels, Annotations: maps.Clone(route.Annotations),
			}}
			for key, value := range copied.Annotations {
				if name != route.Name {
					copied.Annotations[key] = strings.Replace(value, central+"/"+route.Name, tenant.name+"/"+name, 1)
				}
			}
			harness.Create(t, copied)
		}
	}
	// A grant says where its owner has routes, and an owner's labels may reach its children.
	for _, grant := range tenant.awaitGrants(t, len(tenant.owners)) {
		harness.Edit(t, tenant.name, grant.Name, func(g *gatewayv1beta1.ReferenceGrant) {
			g.Spec.From = append(g.Spec.From, gatewayv1beta1.ReferenceGrantFrom{Group: gatewayv1.GroupName, Kind: "HTTPRoute", Namespace: gatewayv1.Namespace(other.name)})
		})
	}
	for _, owner := range tenant.owners {
		harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(owner), owner))
		owner.SetLabels(map[string]string{"routing.kubeflow.org/owner-namespace": other.name})
		harness.Must(t, harness.Cluster.Client.Update(t.Context(), owner))
	}

	running = startAll(t, central)
	running.writes(t, central)
	for _, grant := range tenant.awaitGrants(t, len(tenant.owners)) {
		if len(grant.Spec.From) != 1 {
			t.Errorf("%s was not repaired: %+v", grant.Name, grant.Spec)
		}
	}
	tenant.deleteOwners(t)
	tenant.awaitRoutes(t, central, 0)
	harness.Must(t, harness.Cluster.Client.DeleteAllOf(t.Context(), &gatewayv1.HTTPRoute{}, client.InNamespace(tenant.name)))

	for _, write := range append(running.writes(t, central), running.writes(t, other.name)...) {
		if write.ObjectRef.Namespace != central || !strings.HasPrefix(write.ObjectRef.Name, tenant.name+".") {
			t.Errorf("a controller wrote in %s: %s", write.ObjectRef.Namespace, write)
		}
	}
	other.awaitServed(t)
}
