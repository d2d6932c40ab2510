package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

type backend interface {
	source.SyncingSource
	// takingOver returns the same back end, which also finds what the takeover recognizes.
	takingOver(Takeover) backend
	checkExisting(ctx context.Context, owner client.Object, routes []routing.Route) error
	publish(ctx context.Context, owner client.Object, routes []routing.Route) (result, error)
	withdraw(ctx context.Context, owner client.Object) error
	retire(ctx context.Context, owner client.Object, routes []routing.Route, outcome *Outcome) error
	stored(ctx context.Context, owner client.Object, routes []routing.Route) ([]client.Object, error)
	removeAuthorization(ctx context.Context, owner client.Object) error
	name() string
}

// routeKind holds what differs between the back ends.
type routeKind[T client.Object] struct {
	kind  string
	on    bool
	empty T
	// central, if set, is the namespace that the settings give to every object.
	central string
	// grants is nil for a kind that crosses namespaces without them.
	grants *grants
	build  func(ctx context.Context, namespace string, route routing.Route) (T, error)
	// checkWithSiblings, if set, refuses a route that would mean something else beside the owner's others.
	checkWithSiblings func(route routing.Route, earlier []routing.Route) error
	copy              func(desired, target T) bool
	spec              func(T) any
	// rules lists which prefix goes to which Service.
	rules func(T) []routing.Rule
	hosts func(T) []string
	// copyGateways is for an object that is being retired, whose gateways the settings may no longer name.
	copyGateways func(from, to T)
	// unsupported names what the object has that may restrict requests, and that a takeover would remove.
	unsupported func(T) []string
	// withoutAuthorization makes each rule of a stored object remove that header, and reports whether that changed it.
	withoutAuthorization func(T) bool
	// verdict says whether the gateways serve the stored object.
	verdict func(ctx context.Context, namespace string, route routing.Route, stored T) Outcome
	// harmful, if set, finds a stored object that must be deleted even if its replacement is refused.
	harmful func(T) bool

	// The rest is for a back end that is off.

	// gap, if set, says what the other back end does not yet do in the object's place.
	gap func(ctx context.Context, namespace string, route routing.Route, object T) (gap, error)
	// forced removes the object whatever the other back end does.
	forced bool
}

type routeObjects[T client.Object] struct {
	*owned.Set[T]
	routeKind[T]
	// namespaces are those besides the owner's in which it may write.
	namespaces []string
	overwrite  bool
	// removesAuthorization is [routing.Settings.RemoveAuthorization].
	removesAuthorization bool
}

func addBackend[T client.Object](p *Publisher, mgr manager.Manager, owner client.Object, kind routeKind[T]) (err error) {
	r := routeObjects[T]{routeKind: kind, namespaces: p.namespaces, overwrite: p.takeover.Overwrite, removesAuthorization: p.removesAuthorization}
	if kind.central != "" {
		r.namespaces = append(slices.Clone(r.namespaces), kind.central)
	}
	r.Set, err = owned.NewSet(mgr, owner, kind.empty, owned.Options{
		Role: p.name, AlsoIn: r.namespaces, DeleteStrays: true, Recognize: kind.recognizer(p.takeover), NameLabel: p.takeover.NameLabel, Unwanted: !kind.on,
	})
	if kind.on {
		p.on = append(p.on, r)
	} else {
		p.off = append(p.off, r)
	}
	return err
}

func (r routeObjects[T]) takingOver(takeover Takeover) backend {
	r.Set = r.Recognizing(r.recognizer(takeover))
	return r
}

// findEarlier makes r also search the namespaces in which earlier settings put the owner's objects.
func (r *routeObjects[T]) findEarlier(ctx context.Context, owner client.Object) error {
	earlier, err := r.grants.routeNamespaces(ctx, owner)
	if err == nil {
		r.Set, err = r.AlsoIn(ctx, owner, earlier...)
	}
	return err
}

func (r *routeObjects[T]) list(ctx context.Context, owner client.Object, routes []routing.Route) ([]T, error) {
	if err := r.findEarlier(ctx, owner); err != nil {
		return nil, err
	}
	existing, err := r.List(ctx, owner)
	// In their own namespace, any tenant can name a cluster-scoped owner as an object's controller.
	return slices.DeleteFunc(existing, func(found T) bool {
		return owner.GetNamespace() == "" && !isMarked(found) &&
			!slices.ContainsFunc(routes, func(route routing.Route) bool { return cmp.Or(route.Namespace, r.central) == found.GetNamespace() })
	}), err
}

// stored ignores a missing or forbidden kind, of which we can have written nothing.
func (r routeObjects[T]) stored(ctx context.Context, owner client.Object, routes []routing.Route) (objects []client.Object, _ error) {
	existing, err := r.list(ctx, owner, routes)
	for _, object := range existing {
		objects = append(objects, object)
	}
	return objects, fault.OfCleanUp(err, false)
}

// checkExisting ignores a missing or forbidden kind, which publish reports.
func (r routeObjects[T]) checkExisting(ctx context.Context, owner client.Object, routes []routing.Route) error {
	existing, err := r.list(ctx, owner, routes)
	for _, found := range existing {
		err = cmp.Or(err, r.checkTakeover(owner, routes, found))
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) deleteExcept(ctx context.Context, owner client.Object, existing, keep []T) error {
	var errs []error
	for _, object := range existing {
		if !slices.ContainsFunc(keep, func(kept T) bool { return client.ObjectKeyFromObject(kept) == client.ObjectKeyFromObject(object) }) {
			errs = append(errs, r.Delete(ctx, owner, object))
		}
	}
	return errors.Join(errs...)
}

func (r routeObjects[T]) describe(owner client.Object, object T, superseded bool) Object {
	described := Object{Kind: r.kind, Name: object.GetName(), Superseded: superseded}
	if object.GetNamespace() != owner.GetNamespace() {
		described.Namespace = object.GetNamespace()
	}
	return described
}

func (r routeObjects[T]) removeHarmful(ctx context.Context, owner client.Object, routes []routing.Route) error {
	existing, err := r.list(ctx, owner, routes)
	if r.harmful != nil && slices.ContainsFunc(existing, r.harmful) {
		return r.withdraw(ctx, owner)
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) withdraw(ctx context.Context, owner client.Object) error {
	if err := r.deleteRoutes(ctx, owner); err != nil {
		return err
	}
	return r.grants.deleteAll(ctx, owner)
}

// deleteRoutes must succeed before the grants go, since the routes are found by them.
func (r routeObjects[T]) deleteRoutes(ctx context.Context, owner client.Object) error {
	findErr := r.findEarlier(ctx, owner)
	return errors.Join(findErr, fault.OfCleanUp(r.Prune(ctx, owner), r.on))
}

func (r routeObjects[T]) name() string { return r.kind }
