package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// retire deletes the objects of a disabled back end, once the enabled one has replaced them. Until then
// it adds them to the outcome, and keeps a VirtualService up to date.
func (b *backend) retire(ctx context.Context, outcome *Outcome) {
	existing, err := b.list(ctx)
	if err != nil {
		b.retry(fault.OfCleanUp(err, false))
		return
	}
	existing = slices.DeleteFunc(existing, func(object client.Object) bool { return object.GetDeletionTimestamp() != nil })
	replaced, forced := outcome.State == Ready, b.kind == virtualServiceKind && b.settings.RemoveVirtualServices
	var all []desired
	if b.kind == virtualServiceKind && b.settings.UseGatewayAPI && !forced {
		// A route that this back end cannot express leaves no gap. If it is invalid, the other one says so.
		all, _ = b.buildAll(ctx, existing)
	}
	var left gap
	for _, one := range all {
		if i := slices.IndexFunc(existing, func(object client.Object) bool { return b.serves(one, object) }); i >= 0 {
			// Its addresses depend on its gateways and namespace, which the settings may no longer name.
			one.object = watch.Clone(one.object)
			one.object.SetNamespace(existing[i].GetNamespace())
			view(existing[i]).copyGatewaysTo(one.object)
		}
		left = cmp.Or(left, b.gap(ctx, one))
	}
	if forced || replaced && left.cause == "" {
		b.settled = b.deleteAll(ctx)
		return
	}
	var stays string
	for _, object := range existing {
		i := slices.IndexFunc(all, func(one desired) bool { return b.serves(one, object) })
		if i < 0 && replaced {
			b.retry(b.children.Delete(ctx, object))
			continue
		}
		// One with another name may serve several routes, and so follows none.
		if i >= 0 && b.belongsTo(all[i].route, object) {
			b.follow(ctx, all[i].route, object)
		}
		b.addObject(outcome, object, left.cause == "")
		stays = cmp.Or(stays, object.GetName())
	}
	if replaced && stays != "" {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("%s %s stays, because %s. Set REMOVE_VIRTUAL_SERVICES=true to remove it anyway", b.kind, stays, left.cause))
	} else if replaced && left.onOneIngress {
		outcome.State, outcome.Reason, outcome.Served = Refused, reason.HostNotServed, metav1.ConditionFalse
		outcome.Message = "There is no VirtualService, and " + left.cause + ". Set USE_ISTIO=true, or REMOVE_VIRTUAL_SERVICES=true if nobody uses that address"
		b.countAll(Refused)
	}
}

// serves reports whether the object takes the route's requests, under any name and in any namespace.
func (b *backend) serves(one desired, object client.Object) bool {
	return object == one.stored || b.hasLeft(one, object) || one.stored == nil && b.wasRenamed(one, object)
}
