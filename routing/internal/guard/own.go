package guard

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
)

// ownPolicies are one owner's.
type ownPolicies = childset.Children[*unstructured.Unstructured]

// policiesOf also finds an owner's restored policies: those with our label that are named after one of
// the given Services, or after one that is the owner's.
func (g *Guard) policiesOf(ctx context.Context, owner client.Object, services ...string) *ownPolicies {
	return g.own.Of(owner, func(_, found client.Object, controlled bool) (name string, hasShape bool) {
		service := serviceOf(found.GetName())
		named := found.GetName() == g.withRole(service+waypointSuffix) || found.GetName() == g.withRole(service+podsSuffix)
		hasShape = named && childset.IsLabelled(found)
		if hasShape && (controlled || slices.Contains(services, service) || g.ownsService(ctx, owner, service)) {
			name = found.GetName()
		}
		return name, hasShape
	})
}

// withRole gives a policy's stored name. A Service's name has no dot.
func (g *Guard) withRole(name string) string {
	return strings.TrimPrefix(g.own.Name+"."+name, ".")
}

// ownsService returns false if the read fails, so the guard leaves the policy alone.
func (g *Guard) ownsService(ctx context.Context, owner client.Object, name string) bool {
	service, _ := g.readService(ctx, owner, name)
	return service != nil && (service.UID == owner.GetUID() || metav1.IsControlledBy(service, owner))
}
