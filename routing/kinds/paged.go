package kinds

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// newPagedInformer cuts each page of a list down before it asks for the next. Where the API server
// cannot stream a list, a plain informer holds every object whole before it transforms the first.
func (w *Watch) newPagedInformer(plain toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	server := toolscache.ToListerWatcherWithContext(plain)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		WatchFuncWithContext: server.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.Limit > 0 {
				options.ResourceVersion = "" // asked for any version, the server ignores the limit
			}
			page, err := server.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return transformed(page, w.options.Transform)
		},
	}, object, resync, indexers)
}

func transformed(page runtime.Object, transform toolscache.TransformFunc) (runtime.Object, error) {
	position, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	list := &metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()}}
	return list, meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
		result, err := transform(item)
		if smaller, ok := result.(runtime.Object); ok {
			item = smaller
		}
		list.Items = append(list.Items, item)
		return err
	})
}
