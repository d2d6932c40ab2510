package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

type backend interface {
	source.SyncingSource
	// takingOver returns the same back end, which also finds what the takeover recognizes.
	takingOver(Takeover) backend
	checkExisting(ctx context.Context, owner client.Object, routes []routing.Route) error
	publish(ctx context.Context, owner client.Object, routes []routing.Route) (result, error)
	withdraw(ctx context.Context, owner client.Object) error
	retire(ctx context.Context, owner client.Object, routes []routing.Route, outcome *Outcome) error
	name() string
}

// routeKind is what tells one back end from the other.
type routeKind[T client.Object] struct {
	kind  string
	on    bool
	empty T
	// central, if set, is the namespace that the settings give to every object.
	central string
	// grants is nil for a kind that crosses namespaces without them.
	grants *grants
	build  func(ctx context.Context, namespace string, route routing.Route) (T, error)
	// checkBeside, if set, refuses a route that would mean something else beside the owner's others.
	checkBeside func(route routing.Route, earlier []routing.Route) error
	copy        func(desired, target T) bool
	spec        func(T) any
	// rules lists which prefix goes to which Service.
	rules func(T) []routing.Rule
	// unsupported names what the object has that may restrict requests, and that a takeover would remove.
	unsupported func(T) []string
	// verdict says whether the stored object stands.
	verdict func(ctx context.Context, namespace string, route routing.Route, stored T) Outcome
	// harmful, if set, finds a stored object that must not outlast the refusal of its successor.
	harmful func(T) bool

	// The rest is for a back end that is off.

	// gap, if set, says what the other back end does not yet do in the object's place.
	gap func(ctx context.Context, namespace string, route routing.Route, object T) (gap, error)
	// onGatewaysOf goes with gap, and gives the desired object the stored one's gateways.
	onGatewaysOf func(stored, desired T) T
	// forced removes the object whatever the other back end does.
	forced bool
}

type routeObjects[T client.Object] struct {
	*owned.Set[T]
	routeKind[T]
	// namespaces are those besides the owner's in which it may write.
	namespaces []string
	overwrite  bool
}

func addBackend[T client.Object](p *Publisher, mgr manager.Manager, owner client.Object, kind routeKind[T]) (err error) {
	r := routeObjects[T]{routeKind: kind, namespaces: p.namespaces, overwrite: p.takeover.Overwrite}
	if kind.central != "" {
		r.namespaces = append(slices.Clone(r.namespaces), kind.central)
	}
	r.Set, err = owned.NewSet(mgr, owner, kind.empty, owned.Options{
		Role: p.name, AlsoIn: r.namespaces, Recognize: kind.recognizer(p.takeover), NameLabel: p.takeover.NameLabel, Unwanted: !kind.on,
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

// list also finds the owner's objects in the namespaces of earlier settings, and so does r from then on.
func (r *routeObjects[T]) list(ctx context.Context, owner client.Object) ([]T, error) {
	earlier, err := r.grants.routeNamespaces(ctx, owner)
	if err != nil {
		return nil, err
	}
	if len(earlier) > 0 {
		r.Set = r.AlsoIn(earlier...)
	}
	return r.List(ctx, owner)
}

// checkExisting leaves a kind that is out of reach for publish to report.
func (r routeObjects[T]) checkExisting(ctx context.Context, owner client.Object, routes []routing.Route) error {
	existing, err := r.list(ctx, owner)
	for _, found := range existing {
		err = cmp.Or(err, r.checkTakeover(owner, routes, found))
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) publish(ctx context.Context, owner client.Object, routes []routing.Route) (result, error) {
	failed := func(err error) (result, error) {
		outcome, err := failure(err)
		return result{Outcome: outcome}, err
	}
	all, err := r.buildAll(ctx, owner, routes)
	if errors.Is(err, kinds.ErrUnknown) {
		return failed(err)
	}
	if err != nil {
		message := strings.ReplaceAll(err.Error(), "\n", "; ")
		return result{Outcome: Outcome{State: Refused, Reason: reason.InvalidRoute, Message: message}}, r.removeHarmful(ctx, owner)
	}
	existing, err := r.list(ctx, owner)
	if err != nil {
		return failed(err)
	}
	var outcomes []Outcome
	var keep []T
	var granted []string
	var errs []error
	stored, moving := true, false
	for _, one := range all {
		objects := r.objectsOf(owner, routes, one.route, existing)
		grants, err := r.grants.allow(ctx, owner, one.route, one.object.GetNamespace())
		var outcome Outcome
		if granted = append(granted, grants...); err == nil {
			outcome, objects, err = r.publishOne(ctx, owner, routes, one, objects)
		}
		if err != nil {
			outcome, err = failure(err)
			stored = false
		}
		outcomes, keep, errs = append(outcomes, outcome), append(keep, objects...), append(errs, err)
		moving = moving || len(objects) > 1
	}
	if err = r.deleteExcept(ctx, owner, existing, keep); err == nil && stored && !moving {
		err = r.grants.prune(ctx, owner, granted...)
	}
	if err != nil {
		outcome, retry := failure(err)
		outcomes, errs = append(outcomes, outcome), append(errs, retry)
	}
	return result{worstOf(outcomes), stored}, errors.Join(errs...)
}

// publishOne takes the route's existing objects, and returns those that have to stay.
func (r routeObjects[T]) publishOne(ctx context.Context, owner client.Object, routes []routing.Route, one desired[T], existing []T) (Outcome, []T, error) {
	var before T
	child := r.child(owner, one, existing)
	child.Check = func(found T) error {
		before = found
		return r.checkTakeover(owner, routes, found)
	}
	applied, err := r.Apply(ctx, owner, child)
	if err != nil {
		return Outcome{}, existing, err
	}
	if debug := log.FromContext(ctx).V(1); debug.Enabled() && !applied.Created && before.GetGeneration() != applied.Object.GetGeneration() {
		debug.Info("Repaired a route", "kind", r.kind, "child", before.GetName(), "fields", differingFields(r.spec(before), r.spec(applied.Object)))
	}
	outcome, keep := r.verdict(ctx, owner.GetNamespace(), one.route, applied.Object), []T{applied.Object}
	outcome.Objects = []Object{r.describe(owner, applied.Object, false)}
	if applied.Notice != "" {
		outcome.Notices = []string{applied.Notice}
	}
	for _, object := range existing {
		if outcome.State != Ready && object.GetNamespace() != applied.Object.GetNamespace() {
			keep, outcome.Objects = append(keep, object), append(outcome.Objects, r.describe(owner, object, true))
		}
	}
	return outcome, keep, nil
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

func (r routeObjects[T]) removeHarmful(ctx context.Context, owner client.Object) error {
	existing, err := r.list(ctx, owner)
	if r.harmful != nil && slices.ContainsFunc(existing, r.harmful) {
		return r.withdraw(ctx, owner)
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) withdraw(ctx context.Context, owner client.Object) error {
	earlier, grantsErr := r.grants.routeNamespaces(ctx, owner)
	// The grants go last, since the routes are found by them.
	if err := errors.Join(grantsErr, fault.OfCleanUp(r.AlsoIn(earlier...).Prune(ctx, owner), r.on)); err != nil {
		return err
	}
	return r.grants.prune(ctx, owner)
}

func (r routeObjects[T]) name() string { return r.kind }
