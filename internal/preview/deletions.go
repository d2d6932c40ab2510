package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// waitingDeletions lists what a real run deletes once the gateway has accepted the owner's new route.
func waitingDeletions(ctx context.Context, server client.Reader, owner client.Object, superseded []corev1.ObjectReference) (changes []change, _ error) {
	var left []string
	for _, route := range superseded {
		changes = append(changes, change{verb: verbDelete, kind: route.Kind, name: relativeName(owner.GetNamespace(), route.Namespace, route.Name), waits: true})
		if route.Kind == httpRoute && route.Namespace != "" {
			left = append(left, route.Namespace)
		}
	}
	if len(left) == 0 {
		return changes, nil
	}
	var grants gatewayv1beta1.ReferenceGrantList
	if err := server.List(ctx, &grants, client.InNamespace(owner.GetNamespace()), client.HasLabels{owned.OwnerKindLabel}); err != nil {
		return changes, fmt.Errorf("list the ReferenceGrants: %w", err)
	}
	isLeft := func(from gatewayv1beta1.ReferenceGrantFrom) bool {
		return slices.Contains(left, string(from.Namespace))
	}
	for _, grant := range grants.Items {
		if metav1.IsControlledBy(&grant, owner) && slices.ContainsFunc(grant.Spec.From, isLeft) {
			changes = append(changes, change{verb: verbDelete, kind: "ReferenceGrant", name: grant.Name, waits: true})
		}
	}
	return changes, nil
}

// sweep lists the central routes of deleted owners, which a real run removes at its start.
func sweep(ctx context.Context, loop Loop, kind string) owner {
	writes, left := &journal{}, owner{kind: "Deleted", name: kind + "s", deleted: true}
	for _, watched := range loop.Sources {
		if publisher, ok := watched.(*publish.Publisher); ok {
			if err := publisher.Sweep(context.WithValue(ctx, journalKey{}, writes)); err != nil {
				left.errs = append(left.errs, err)
			}
		}
	}
	left.changes, _ = writes.net("")
	slices.SortFunc(left.changes, func(a, b change) int { return cmp.Compare(a.name, b.name) })
	return left
}
