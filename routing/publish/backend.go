package publish

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	superseded(ctx context.Context, owner client.Object) []Object
	name() string
}

// routeKind is what tells one back end from the other.
type routeKind[T client.Object] struct {
	kind     string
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
	outcome.Objects = []Object{{Kind: r.kind, Name: applied.Object.GetName()}}
	if applied.Notice != "" {
		outcome.Notices = []string{applied.Notice}
	}
	return outcome, nil
}

func (r routeObjects[T]) withdraw(ctx context.Context, owner client.Object) error {
	return fault.OfCleanUp(r.Prune(ctx, owner), r.on)
}

// superseded lists what withdraw would delete. It only informs, so a failure is left for withdraw to report.
func (r routeObjects[T]) superseded(ctx context.Context, owner client.Object) (objects []Object) {
	children, _ := r.List(ctx, owner)
	for _, child := range children {
		if metav1.IsControlledBy(child, owner) && child.GetDeletionTimestamp() == nil {
			objects = append(objects, Object{Kind: r.kind, Name: child.GetName(), Superseded: true})
		}
	}
	return objects
}

func (r routeObjects[T]) name() string { return r.kind }
