// Package owners reads a controller's own objects from its manager's cache.
package owners

import (
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

// Cache is the cached objects of the same kind as Empty.
type Cache struct {
	Manager manager.Manager
	Empty   client.Object
}

// IsNamespaced is for use once [Cache.Namespaces] has succeeded, after which the kind stays mapped.
func (c Cache) IsNamespaced() bool {
	namespaced, err := c.Manager.GetClient().IsObjectNamespaced(c.Empty)
	return namespaced || err != nil
}

// List returns the owners in a namespace, or in all. They must not be changed.
func (c Cache) List(ctx context.Context, namespace string) ([]client.Object, error) {
	if watched, err := c.Namespaces(ctx); err != nil || namespace != metav1.NamespaceAll && watched[0] != metav1.NamespaceAll && !slices.Contains(watched, namespace) {
		return nil, err
	}
	// A controller starts its sources together, so the owners' informer may not exist yet.
	if _, err := c.Manager.GetCache().GetInformer(ctx, c.Empty); err != nil {
		return nil, err
	}
	return lists.Read(ctx, c.Manager.GetCache(), c.Manager.GetScheme(), c.Empty, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
}

// Requests returns a request for each owner in a namespace, or in all. It logs a failure.
func (c Cache) Requests(ctx context.Context, namespace string) []reconcile.Request {
	owners, err := c.List(ctx, namespace)
	if err != nil && ctx.Err() == nil {
		c.Manager.GetLogger().Error(err, "Cannot requeue the owners")
	}
	requests := make([]reconcile.Request, len(owners))
	for i, owner := range owners {
		requests[i].NamespacedName = client.ObjectKeyFromObject(owner)
	}
	return requests
}

// Namespaces returns those in which the manager caches owners, and the others that are given. For a
// manager that is not limited to some, it returns only [metav1.NamespaceAll].
//
// A manager does not give out its cache's options, so this reads the keys of the map in which
// controller-runtime keeps one informer for each namespace. Should that field go, the answer is all
// namespaces, and a controller without a ClusterRole reports its kinds as forbidden.
func (c Cache) Namespaces(ctx context.Context, others ...string) ([]string, error) {
	informer, err := c.Manager.GetCache().GetInformer(ctx, c.Empty, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	all := []string{metav1.NamespaceAll}
	namespaced, err := c.Manager.GetClient().IsObjectNamespaced(c.Empty)
	fields := reflect.Indirect(reflect.ValueOf(informer))
	if !namespaced || fields.Kind() != reflect.Struct || fields.FieldByName("namespaceToInformer").Kind() != reflect.Map {
		return all, err
	}
	var namespaces []string
	for _, key := range fields.FieldByName("namespaceToInformer").MapKeys() {
		if key.String() == metav1.NamespaceAll {
			return all, nil
		}
		namespaces = append(namespaces, key.String())
	}
	return append(namespaces, others...), nil
}
