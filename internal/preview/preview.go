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
	"time"

	"golang.org/x/sync/errgroup"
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
	Empty     client.Object
	Sources   []source.Source
	Reconcile func(context.Context, client.Object, *Findings)
}

// Manager is the manager of a dry run.
type Manager struct {
	manager.Manager
	// Loops are what Run reconciles.
	Loops  []Loop
	client memoryClient
	// failed ends with the first request that fails or is refused.
	failed context.Context
}

// NewManager is [manager.New] for a dry run. It changes server so that no client made from it can write.
func NewManager(server *rest.Config, options manager.Options) (manager.Manager, error) {
	failed, fail := context.WithCancelCause(context.Background())
	server.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next, readTimeout, fail} })
	options.LeaderElection, options.LeaderElectionConfig = false, nil
	mgr, err := manager.New(server, options)
	if err != nil {
		return nil, err
	}
	return &Manager{Manager: mgr, client: newMemoryClient(mgr.GetClient(), mgr.GetAPIReader()), failed: failed}, nil
}

// GetClient returns a client that creates, patches and deletes in memory.
func (m *Manager) GetClient() client.Client { return m.client }

// GetAPIReader returns an uncached reader whose Get shows those writes.
func (m *Manager) GetAPIReader() client.Reader { return m.client.server }

// Run reconciles every owner, that many at once. It ends at the first read that fails.
func (m *Manager) Run(ctx context.Context, workers int) (Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// An informer would go on retrying, and the controllers carry on without a kind that is forbidden.
	defer context.AfterFunc(m.failed, func() { stop(context.Cause(m.failed)) })()

	var result Result
	err := m.fillCaches(ctx, stop)
	for _, loop := range m.Loops {
		if err == nil {
			var owners []owner
			owners, err = m.reconcileAll(ctx, loop, workers)
			result = append(result, owners...)
		}
	}
	return result, cmp.Or(context.Cause(m.failed), context.Cause(ctx), err)
}

func (m *Manager) fillCaches(ctx context.Context, stop context.CancelCauseFunc) error {
	var sources []source.Source
	for _, loop := range m.Loops {
		if _, err := m.GetCache().GetInformer(ctx, loop.Empty); err != nil {
			return fmt.Errorf("look for the controller's own kind (is its CRD installed?): %w", err)
		}
		sources = append(sources, loop.Sources...)
	}
	go func() { stop(m.GetCache().Start(ctx)) }()
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()

	unusedQueue := priorityqueue.New[reconcile.Request]("dry-run")
	unusedQueue.ShutDown()
	var filling errgroup.Group
	for _, watched := range sources {
		// A source without a cache is not started. The activity probes are such a source, so no pod is probed.
		if syncing, ok := watched.(source.SyncingSource); ok {
			if err := syncing.Start(ctx, unusedQueue); err != nil {
				return err
			}
			filling.Go(func() error { return syncing.WaitForSync(syncCtx) })
		}
	}
	if err := filling.Wait(); err != nil {
		return err
	}
	if !m.GetCache().WaitForCacheSync(syncCtx) {
		return errors.New("the cluster was not read within " + syncTimeout.String())
	}
	return nil
}
