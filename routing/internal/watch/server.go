package watch

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Part says how much of each object is listed.
type Part int

// The parts.
const (
	Whole Part = iota
	Metadata
)

// Metadata alone can have a megabyte.
const pageSize = 100

// EachOnServer lists past the cache, a page at a time.
func (k *Kind) EachOnServer(ctx context.Context, namespace string, request metav1.ListOptions, part Part, visit func(client.Object)) error {
	pages := pager.ListPager{PageSize: pageSize, PageFn: func(ctx context.Context, request metav1.ListOptions) (runtime.Object, error) {
		page := k.emptyList(part)
		return page, k.owners.Server.List(ctx, page, listOptions(namespace, request))
	}}
	return pages.EachListItem(ctx, request, func(item runtime.Object) error {
		visit(item.(client.Object)) //nolint:forcetypeassert // as the items of a list are
		return nil
	})
}

func listOptions(namespace string, request metav1.ListOptions) *client.ListOptions {
	return &client.ListOptions{Namespace: namespace, Limit: request.Limit, Continue: request.Continue, Raw: &request}
}

// checkCaughtUp compares a standby's cache with the API server, once for each namespace after the election. The last
// leader may have acted on a newer version, and acting on the older one could give a removed user his access back.
func (k *Kind) checkCaughtUp(ctx context.Context, s state, namespace string, cached []client.Object) error {
	if s.caughtUp == nil || len(cached) == 0 || !IsClosed(k.owners.Manager.Elected()) {
		return nil
	}
	if _, done := s.caughtUp.Load(namespace); done {
		return nil
	}
	versions := map[string]string{}
	err := k.EachOnServer(ctx, namespace, metav1.ListOptions{LabelSelector: k.options.Selector}, Metadata, func(stored client.Object) {
		versions[stored.GetName()] = stored.GetResourceVersion()
	})
	for _, object := range cached {
		if err == nil && versions[object.GetName()] != object.GetResourceVersion() {
			err = fmt.Errorf("the cached copy of %s is out of date", client.ObjectKeyFromObject(object))
		}
	}
	if err != nil {
		k.owners.retryAll()
		return fmt.Errorf("watch %s: %w: %w", k.Kind, ErrUnknown, err)
	}
	s.caughtUp.Store(namespace, true)
	return nil
}

func (k *Kind) emptyList(part Part) client.ObjectList {
	kind := k.GroupVersion().WithKind(k.Kind + "List")
	var list runtime.Object = &unstructured.UnstructuredList{}
	_, isUnstructured := k.empty.(runtime.Unstructured)
	if _, isMetadata := k.empty.(*metav1.PartialObjectMetadata); isMetadata || part == Metadata {
		list = &metav1.PartialObjectMetadataList{}
	} else if typed, err := k.owners.Client.Scheme().New(kind); err == nil && !isUnstructured {
		list = typed
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	return list.(client.ObjectList) //nolint:forcetypeassert // as its kind says
}
