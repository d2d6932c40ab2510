// Package viewer reconciles the kinds that run in a Deployment: Tensorboards and PVCViewers.
package viewer

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Kind is what is particular to one kind of viewer.
type Kind[T client.Object] interface {
	// Describe returns an error if the owner's spec is invalid.
	Describe(T) (workload.Viewer, error)
	// Route exposes the owner, or keeps or withdraws its route. Unless it exposes or refuses, the outcome is empty.
	Route(context.Context, T, workload.Deployed, *reconciler.Report) publish.Outcome
	// Stored says whether the owner has a status, and whether that is ready.
	Stored(T) (hasStatus, ready bool)
	// Status returns the status to write, if it needs writing.
	Status(T, Observed) (status any, write bool)
	TakeBack(context.Context, T, *preview.Findings)
}

// Observed is what a reconcile found.
type Observed struct {
	Deployed workload.Deployed
	Route    publish.Outcome
	// Routed says that requests reach the Service.
	Routed bool
	// Problem has no reason if there is none.
	Problem reconciler.Problem
}

// Children keeps the Deployments, Services and routes of one kind of viewer.
type Children struct {
	Deployments *apply.Deployments
	Exposer     *expose.Exposer
}

// NewChildren needs a manager that caches the pods with podLabel, which holds their owner's name.
func NewChildren(mgr manager.Manager, owner client.Object, kind children.Kind, podLabel string, settings routing.Settings, options expose.Options) (Children, error) {
	deployments, deploymentsErr := apply.NewDeployments(mgr, owner, kind, podLabel)
	exposer, exposerErr := expose.New(mgr, owner, kind, deployments, settings, options)
	return Children{deployments, exposer}, errors.Join(deploymentsErr, exposerErr)
}

// Add adds the controller of the empty object's kind to the manager. Its events name component as their source.
func Add[T client.Object](mgr manager.Manager, component string, empty T, c Children, kind Kind[T]) error {
	step := func(ctx context.Context, owner T, report *reconciler.Report) {
		observed, settled := observe(ctx, c, kind, owner, report)
		if !settled || observed.Deployed.Unknown {
			return
		}
		if status, write := kind.Status(owner, observed); write {
			report.Fail("StatusFailed", reconciler.WriteStatus(ctx, mgr.GetClient(), owner, status))
		}
	}
	return reconciler.Add(mgr, reconciler.Loop[T]{
		Empty: empty, Events: events.NewWriter(mgr, component), Sources: slices.Concat(c.Exposer.Sources(), c.Deployments.Sources()),
		Step: step, TakeBack: kind.TakeBack,
	})
}

// observe applies the children. A new owner has not settled while the gateway is about to accept its route.
func observe[T client.Object](ctx context.Context, c Children, kind Kind[T], owner T, report *reconciler.Report) (_ Observed, settled bool) {
	hasStatus, ready := kind.Stored(owner)
	// The web apps use foreground deletion, which a recreated child would delay.
	if owner.GetDeletionTimestamp() != nil {
		c.Exposer.Keep(ctx, owner, report)
		return Observed{Deployed: c.Deployments.Observe(ctx, owner, report), Routed: ready}, true
	}
	deployed := c.Deployments.Run(ctx, owner, func() (workload.Viewer, error) { return kind.Describe(owner) }, report)
	route := kind.Route(ctx, owner, deployed, report)
	problem, _ := report.Summary()
	return Observed{deployed, route, report.Routed(route, ready), problem}, hasStatus || !report.AwaitsGateway()
}
