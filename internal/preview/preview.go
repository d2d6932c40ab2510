// Package preview is --dry-run. It reconciles each owner once with the controller's real code, with
// a client that keeps every write in memory, and reports what was written.
//
// The manager is never started, only its cache: so there is no lease, server or second controller.
package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// syncTimeout is what controller-runtime allows a real start.
const syncTimeout = 2 * time.Minute

// Loop is one kind of owner and how to reconcile it.
type Loop struct {
	Empty   client.Object
	Sources []source.Source
	Step    func(context.Context, client.Object) Findings
	// TakeBack looks at an owner and its children as Step left them.
	TakeBack func(context.Context, client.Object, *TakeBack)
}

// Findings are what a reconcile has to say besides its writes.
type Findings struct {
	Warnings []Warning
	// Routes and Superseded are those of the route's outcome.
	Routes, Superseded []corev1.ObjectReference
	// Errors say why the writes may not be those of a real run.
	Errors []error
}

// Warning is a problem that a real run would announce with an event.
type Warning struct {
	Reason, Message string
	// Passing marks a state that usually ends by itself.
	Passing bool
}

// Run is one preview.
type Run struct {
	loops []Loop
	// written maps an objectID to the object's JSON after the last write, or to nil after a deletion.
	written sync.Map
	// failed ends with the first request that fails or is refused.
	failed context.Context
}

// New returns a preview, and changes server so that no client made from it can write.
func New(server *rest.Config) *Run {
	failed, fail := context.WithCancelCause(context.Background())
	server.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next, readTimeout, fail} })
	return &Run{failed: failed}
}

// Of returns the preview that a manager was made for, or nil.
func Of(mgr manager.Manager) *Run {
	if host, ok := mgr.(interface{ Preview() *Run }); ok {
		return host.Preview()
	}
	return nil
}

// Add adds a kind of owner.
func (r *Run) Add(loop Loop) { r.loops = append(r.loops, loop) }

// Execute reconciles every owner, that many at once. It ends at the first read that fails.
func (r *Run) Execute(ctx context.Context, mgr manager.Manager, workers int) (Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// An informer would go on retrying, and the controllers carry on without a kind that is forbidden.
	defer context.AfterFunc(r.failed, func() { stop(context.Cause(r.failed)) })()

	var result Result
	err := r.fillCaches(ctx, mgr, stop)
	for _, loop := range r.loops {
		if err == nil {
			var owners []owner
			owners, err = reconcileAll(ctx, mgr, loop, workers)
			result.owners = append(result.owners, owners...)
		}
	}
	if err := cmp.Or(context.Cause(r.failed), context.Cause(ctx), err); err != nil {
		return Result{}, err
	}
	return result, nil
}

func (r *Run) fillCaches(ctx context.Context, mgr manager.Manager, stop context.CancelCauseFunc) error {
	for _, loop := range r.loops {
		if _, err := mgr.GetCache().GetInformer(ctx, loop.Empty); err != nil {
			return fmt.Errorf("look for the controller's own kind (is its CRD installed?): %w", err)
		}
	}
	go func() { stop(mgr.GetCache().Start(ctx)) }()
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()

	unusedQueue := priorityqueue.New[reconcile.Request]("dry-run")
	unusedQueue.ShutDown()
	var filling errgroup.Group
	for _, loop := range r.loops {
		for _, watched := range loop.Sources {
			// A source without a cache is not started. The activity probes are such a source, so no pod is probed.
			if syncing, ok := watched.(source.SyncingSource); ok {
				if err := syncing.Start(ctx, unusedQueue); err != nil {
					return err
				}
				filling.Go(func() error { return syncing.WaitForSync(syncCtx) })
			}
		}
	}
	if err := filling.Wait(); err != nil {
		return err
	}
	if !mgr.GetCache().WaitForCacheSync(syncCtx) {
		return errors.New("the cluster was not read within " + syncTimeout.String())
	}
	return nil
}
