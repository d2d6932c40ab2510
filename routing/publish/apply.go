package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/fielddiff"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// publish writes each route's object. Any other object of the owner is deleted, unless it still serves in
// the place of one that is not ready.
func (b *backend) publish(ctx context.Context) (sum Outcome) {
	existing, err := b.list(ctx)
	all, invalid := b.buildAll(ctx, existing)
	switch {
	case errors.Is(invalid, watch.ErrUnknown):
		return b.fail(invalid)
	case invalid != nil:
		if slices.ContainsFunc(existing, b.blocksGateway) {
			b.withdraw(ctx)
		}
		return Outcome{State: Refused, Reason: reason.InvalidRoute, Message: strings.ReplaceAll(invalid.Error(), "\n", "; ")}
	case err != nil:
		return b.fail(err)
	}
	b.settled = true
	kept := sets.New[client.Object]()
	for _, one := range all {
		outcome, stored := b.apply(ctx, one)
		b.settled = b.settled && stored != nil
		for _, old := range existing {
			standsIn := outcome.State != Ready && (b.hasLeft(one, old) || b.wasRenamed(one, old))
			if standsIn {
				b.settled = false
				b.addObject(&outcome, old, true)
			}
			if standsIn && b.hasLeft(one, old) {
				b.follow(ctx, one.route, old)
			}
			if standsIn || isSame(old, stored) || stored == nil && b.belongsTo(one.route, old) {
				kept.Insert(old)
			}
		}
		sum.add(outcome)
	}
	for _, object := range slices.DeleteFunc(existing, kept.Has) {
		err = errors.Join(err, b.children.Delete(ctx, object))
	}
	if err == nil && sum.State == Ready {
		// A gateway prefers the older of two routes, even if that one has lost its grant and answers 500.
		err = b.children.PruneStrays(ctx)
	}
	if err != nil {
		sum.add(b.fail(err))
		b.settled = false
	}
	return sum
}

// apply also returns the object that is now as desired, or nil.
func (b *backend) apply(ctx context.Context, one desired) (Outcome, client.Object) {
	granted, err := b.allow(ctx, one.route, one.object.GetNamespace())
	if err != nil {
		return b.fail(err), nil
	}
	b.granted = append(b.granted, granted...)
	applied, err := b.children.Apply(ctx, childset.Child[client.Object]{
		Desired: one.object,
		Copy:    func(desired, target client.Object) bool { return view(desired).copyTo(target) },
		Is: func(found client.Object) bool {
			return isSame(found, one.stored) || one.stored == nil && b.isNamedAfter(one.route, found)
		},
	})
	if err != nil {
		return b.fail(err), nil
	}
	if debug := log.FromContext(ctx).V(1); debug.Enabled() && one.stored != nil && one.stored.GetGeneration() != applied.Object.GetGeneration() {
		debug.Info("Repaired a route", "kind", b.kind, "child", one.stored.GetName(), "fields", differingFields(one.stored, applied.Object))
	}
	stored := view(applied.Object)
	outcome := stored.verdict(one.route, stored.attach(ctx, b.cachedGateways()))
	b.addObject(&outcome, applied.Object, false)
	if applied.Notice != "" {
		outcome.Notices = []string{applied.Notice}
	}
	return outcome, applied.Object
}

// differingFields names the fields in which the specs of two objects differ. It leaves out their values,
// since a header may hold a secret.
func differingFields(before, after runtime.Object) (fields []string) {
	specOf := func(object runtime.Object) any {
		members, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // it came from the API server
		return members["spec"]
	}
	fielddiff.Walk("spec", specOf(before), specOf(after), func(path string, _, _ any) { fields = append(fields, path) })
	return fields
}

// hasLeft reports whether old is the route's object in a previous namespace.
func (b *backend) hasLeft(one desired, old client.Object) bool {
	return b.belongsTo(one.route, old) && old.GetNamespace() != one.object.GetNamespace()
}

// wasRenamed reports whether old belongs to no route, and has one of this route's addresses.
func (b *backend) wasRenamed(one desired, old client.Object) bool {
	had, wanted := describe(old), describe(one.object)
	return !slices.ContainsFunc(b.routes, func(route routing.Route) bool { return b.belongsTo(route, old) }) &&
		sets.New(had.Hosts...).HasAny(wanted.Hosts...) &&
		slices.ContainsFunc(had.Rules, func(rule routing.Rule) bool { return len(withPrefixOf(rule, wanted.Rules)) > 0 })
}

// follow updates the route's object in a previous namespace, or on a back end that is off, since it still serves
// requests. The object keeps its gateways, which the settings may no longer name.
func (b *backend) follow(ctx context.Context, route routing.Route, old client.Object) {
	route.Namespace = old.GetNamespace()
	wanted, err := b.build(b.call, ctx, route)
	if err == nil {
		_, err = b.allow(ctx, route, old.GetNamespace())
	}
	if err == nil {
		view(old).copyGatewaysTo(wanted)
		_, err = b.children.Update(ctx, old, view(wanted).copyTo)
	}
	b.retry(fault.OfCleanUp(err, false))
}
