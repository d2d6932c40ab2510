package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

type backend interface {
	source.SyncingSource
	// takingOver returns the same back end, which also finds what the takeover recognizes.
	takingOver(Takeover) backend
	checkExisting(ctx context.Context, owner client.Object, route routing.Route) error
	publish(ctx context.Context, owner client.Object, route routing.Route) (Outcome, error)
	withdraw(ctx context.Context, owner client.Object) error
	retire(ctx context.Context, owner client.Object, route routing.Route, result *Outcome) error
	name() string
}

// routeKind is what tells one back end from the other.
type routeKind[T client.Object] struct {
	kind  string
	on    bool
	empty T
	build func(ctx context.Context, namespace string, route routing.Route) (T, error)
	copy  func(desired, target T) bool
	spec  func(T) any
	// rules lists which prefix goes to which Service.
	rules func(T) []routing.Rule
	// unsupported names what the object has that may restrict requests, and that no Route can express.
	unsupported func(T) []string
	// verdict says whether the stored object stands.
	verdict func(context.Context, routing.Route, T) Outcome
	// harmful, if set, finds a stored object that must not outlast the refusal of its successor.
	harmful func(T) bool

	// The rest is for a back end that is off.

	// gap, if set, says what the other back end does not yet do in the object's place.
	gap func(context.Context, T) (gap, error)
	// onGatewaysOf goes with gap, and gives the desired object the stored one's gateways.
	onGatewaysOf func(stored, desired T) T
	// forced removes the object whatever the other back end does.
	forced bool
}

type routeObjects[T client.Object] struct {
	*owned.Set[T]
	routeKind[T]
}

func addBackend[T client.Object](p *Publisher, mgr manager.Manager, owner client.Object, kind routeKind[T]) error {
	set, err := owned.NewSet(mgr, owner, kind.empty, owned.Options{Recognize: kind.recognizer(p.takeover), NameLabel: p.takeover.NameLabel, Unwanted: !kind.on})
	if err != nil {
		return err
	}
	if kind.on {
		p.on = append(p.on, routeObjects[T]{set, kind})
	} else {
		p.off = append(p.off, routeObjects[T]{set, kind})
	}
	return nil
}

func (r routeObjects[T]) takingOver(takeover Takeover) backend {
	return routeObjects[T]{r.Recognizing(r.recognizer(takeover)), r.routeKind}
}

// checkExisting leaves a kind that is out of reach for publish to report.
func (r routeObjects[T]) checkExisting(ctx context.Context, owner client.Object, route routing.Route) error {
	existing, err := r.List(ctx, owner)
	for _, found := range existing {
		err = cmp.Or(err, r.checkTakeover(owner, route, found))
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) publish(ctx context.Context, owner client.Object, route routing.Route) (Outcome, error) {
	desired, err := r.build(ctx, owner.GetNamespace(), route)
	if errors.Is(err, kinds.ErrUnknown) {
		return failure(err)
	}
	if err != nil {
		return Outcome{State: Refused, Reason: "InvalidRoute", Message: err.Error()}, r.removeHarmful(ctx, owner)
	}
	var before T
	applied, err := r.Apply(ctx, owner, owned.Child[T]{Desired: desired, Copy: r.copy, Check: func(found T) error {
		before = found
		return r.checkTakeover(owner, route, found)
	}})
	if debug := log.FromContext(ctx).V(1); debug.Enabled() && err == nil && !applied.Created && before.GetGeneration() != applied.Object.GetGeneration() {
		debug.Info("Repaired a route", "kind", r.kind, "child", before.GetName(), "fields", differingFields(r.spec(before), r.spec(applied.Object)))
	}
	if err == nil {
		err = r.Prune(ctx, owner, applied.Object.GetName())
	}
	if err != nil {
		return failure(err)
	}
	outcome := r.verdict(ctx, route, applied.Object)
	outcome.Objects = []Object{{Kind: r.kind, Name: applied.Object.GetName()}}
	if applied.Notice != "" {
		outcome.Notices = []string{applied.Notice}
	}
	return outcome, nil
}

func (r routeObjects[T]) removeHarmful(ctx context.Context, owner client.Object) error {
	existing, err := r.List(ctx, owner)
	if r.harmful != nil && slices.ContainsFunc(existing, r.harmful) {
		return r.withdraw(ctx, owner)
	}
	return fault.OfCleanUp(err, false)
}

func (r routeObjects[T]) withdraw(ctx context.Context, owner client.Object) error {
	return fault.OfCleanUp(r.Prune(ctx, owner), r.on)
}

func (r routeObjects[T]) name() string { return r.kind }
