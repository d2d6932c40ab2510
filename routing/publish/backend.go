package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
)

// backendKind is a [routeKind] of any type.
type backendKind interface {
	addTo(*call)
	state() (name string, on bool)
	Sweep(context.Context) error
}

// backend is [routeObjects] of any type.
type backend interface {
	checkExisting(context.Context) error
	publish(context.Context) (result, error)
	retire(context.Context, *Outcome) error
	withdraw(context.Context) error
	served(context.Context) metav1.ConditionStatus
	removeAuthorization(context.Context) error
	updateHeld(context.Context) error
}

// routeKind holds what differs between the back ends.
type routeKind[T client.Object] struct {
	kind  string
	on    bool
	empty T
	// central, if set, is the namespace that the settings give to every object.
	central string
	// needsGrants is false for a kind that crosses namespaces without them.
	needsGrants bool
	build       func(ctx context.Context, namespace string, route routing.Route) (T, error)
	// checkWithSiblings, if set, refuses a route that would mean something else beside the owner's others.
	checkWithSiblings func(route routing.Route, earlier []routing.Route) error
	copy              func(desired, target T) bool
	// rules lists which prefix goes to which Service.
	rules func(T) []routing.Rule
	hosts func(T) []string
	// leadsOnlyTo reports whether every destination is in the namespace.
	leadsOnlyTo func(object T, namespace string) bool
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

	set *childset.Set[T]
}

func addBackend[T client.Object](p *Publisher, k routeKind[T]) (err error) {
	options := childset.Options{Name: p.name, Remote: true, Namespaces: p.namespaces, NameLabel: p.takeover.NameLabel, Unwanted: !k.on}
	if k.central != "" {
		options.Namespaces = append(slices.Clone(p.namespaces), k.central)
	}
	if recognize := p.takeover.Recognize; recognize != nil {
		options.Restores = true
		options.IsNamedFor = func(owner client.Object, found string) bool {
			name, _ := recognize(owner, routing.Route{Name: found, Rules: make([]routing.Rule, 1)}, false)
			return name == found
		}
	}
	k.set, err = childset.New(p.owners, k.empty, options)
	p.kinds = append(p.kinds, &k)
	return err
}

func (k *routeKind[T]) state() (string, bool) { return k.kind, k.on }

func (k *routeKind[T]) Sweep(ctx context.Context) error { return k.set.Sweep(ctx) }

// routeObjects are one owner's objects on one back end, during one call.
type routeObjects[T client.Object] struct {
	*routeKind[T]
	*childset.Children[T]
	call   *call
	owner  client.Object
	routes []routing.Route
	// grants is nil unless the kind needs them.
	grants *grants
}

func (k *routeKind[T]) addTo(c *call) {
	r := routeObjects[T]{routeKind: k, Children: k.set.Of(c.owner, k.recognizer(c)), call: c, owner: c.owner, routes: c.routes}
	if k.needsGrants {
		r.grants = &grants{c.grants.Of(c.owner, nil), c}
	}
	if k.on {
		c.on = append(c.on, r)
	} else {
		c.off = append(c.off, r)
	}
}

// findEarlier makes r also search the namespaces in which earlier settings put the owner's objects.
func (r routeObjects[T]) findEarlier(ctx context.Context) error {
	earlier, err := r.grants.routeNamespaces(ctx)
	for _, namespace := range earlier {
		err = errors.Join(err, r.AlsoIn(ctx, namespace))
	}
	return err
}

func (r routeObjects[T]) list(ctx context.Context) ([]T, error) {
	if err := r.findEarlier(ctx); err != nil {
		return nil, err
	}
	existing, err := r.List(ctx)
	// In their own namespace, any tenant can name a cluster-scoped owner as an object's controller.
	return slices.DeleteFunc(existing, func(found T) bool {
		return r.owner.GetNamespace() == "" && !childset.IsMarked(found) &&
			!slices.ContainsFunc(r.routes, func(route routing.Route) bool { return cmp.Or(route.Namespace, r.central) == found.GetNamespace() })
	}), err
}

// served ignores a missing or forbidden kind, of which we can have written nothing.
func (r routeObjects[T]) served(ctx context.Context) metav1.ConditionStatus {
	existing, err := r.list(ctx)
	if fault.OfCleanUp(err, false) != nil {
		return metav1.ConditionUnknown
	}
	served := metav1.ConditionFalse
	for _, object := range existing {
		served = eitherServes(served, servedByAny(r.call.gateways.attach(ctx, r.owner.GetNamespace(), object)))
	}
	return served
}

// checkExisting ignores a missing or forbidden kind, which publish reports.
func (r routeObjects[T]) checkExisting(ctx context.Context) error {
	existing, err := r.list(ctx)
	for _, found := range existing {
		err = cmp.Or(err, r.checkTakeover(r.routes, found))
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) deleteExcept(ctx context.Context, existing, keep []T) (err error) {
	for _, object := range existing {
		if !slices.ContainsFunc(keep, func(kept T) bool { return client.ObjectKeyFromObject(kept) == client.ObjectKeyFromObject(object) }) {
			err = errors.Join(err, r.Delete(ctx, object))
		}
	}
	return err
}

// addObject names the object in the outcome.
func (r routeObjects[T]) addObject(outcome *Outcome, object T, superseded bool) {
	reference := corev1.ObjectReference{Kind: r.kind, Name: object.GetName()}
	if object.GetNamespace() != r.owner.GetNamespace() {
		reference.Namespace = object.GetNamespace()
	}
	outcome.Objects = append(outcome.Objects, reference)
	if superseded {
		outcome.Superseded = append(outcome.Superseded, reference)
	}
}

func (r routeObjects[T]) removeHarmful(ctx context.Context) error {
	existing, err := r.list(ctx)
	if r.harmful != nil && slices.ContainsFunc(existing, r.harmful) {
		return r.withdraw(ctx)
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) withdraw(ctx context.Context) error {
	if err := r.deleteRoutes(ctx); err != nil || r.grants == nil {
		return err
	}
	return fault.OfCleanUp(r.grants.Prune(ctx), false)
}

// deleteRoutes must succeed before the grants go, since the routes are found by them.
func (r routeObjects[T]) deleteRoutes(ctx context.Context) error {
	findErr := r.findEarlier(ctx)
	return errors.Join(findErr, fault.OfCleanUp(r.Prune(ctx), r.on))
}
