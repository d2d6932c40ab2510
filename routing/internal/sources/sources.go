// Package sources lets several sources be given to a controller as one.
package sources

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Group is a source made of others.
type Group []source.SyncingSource

// Start starts each source.
func (g Group) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	for _, member := range g {
		if err := member.Start(ctx, queue); err != nil {
			return err
		}
	}
	return nil
}

// WaitForSync waits for each source.
func (g Group) WaitForSync(ctx context.Context) error {
	for _, member := range g {
		if err := member.WaitForSync(ctx); err != nil {
			return err
		}
	}
	return nil
}
