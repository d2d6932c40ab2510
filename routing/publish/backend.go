package publish

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

type backend interface {
	source.SyncingSource
	publish(ctx context.Context, owner client.Object, route routing.Route) (Outcome, error)
	withdraw(ctx context.Context, owner client.Object) error
}

// routeKind is what tells one back end from the other.
type routeKind[T client.Object] struct {
	on       bool
	empty    T
	settings routing.Settings
	build    func(namespace string, route routing.Route, settings routing.Settings) (T, error)
	copy     func(desired, target T) bool
	// targets lists which prefix goes to which Service.
	targets func(T) sets.Set[string]
	// verdict says whether the stored object stands.
	verdict func(T) Outcome
}

type routeObjects[T client.Object] struct {
	*owned.Set[T]
	routeKind[T]
}

func addBackend[T client.Object](p *Publisher, mgr manager.Manager, owner client.Object, kind routeKind[T]) error {
	set, err := owned.NewSet(mgr, owner, kind.empty, owned.Options{Unwanted: !kind.on})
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

func (r routeObjects[T]) publish(ctx context.Context, owner client.Object, route routing.Route) (Outcome, error) {
	desired, err := r.build(owner.GetNamespace(), route, r.settings)
	if err != nil {
		return Outcome{State: Refused, Reason: "InvalidRoute", Message: err.Error()}, nil //nolint:nilerr // a retry cannot help
	}
	applied, err := r.Apply(ctx, owner, owned.Child[T]{
		Desired: desired,
		Copy:    r.copy,
		Adopt: func(found T) bool {
			return r.targets(found).Equal(r.targets(desired)) &&
				labels.SelectorFromValidatedSet(desired.GetLabels()).Matches(labels.Set(found.GetLabels()))
		},
	})
	if err == nil {
		err = r.Prune(ctx, owner, applied.Object.GetName())
	}
	if err != nil {
		return failure(err)
	}
	outcome := r.verdict(applied.Object)
	if applied.Notice != "" {
		outcome.Notices = []string{applied.Notice}
	}
	return outcome, nil
}

func (r routeObjects[T]) withdraw(ctx context.Context, owner client.Object) error {
	return fault.OfCleanUp(r.Prune(ctx, owner), r.on)
}
