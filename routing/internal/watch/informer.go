package watch

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const ownIndex = "own"

// inform runs an informer for as long as the kind can be watched, and returns why it cannot.
func (k *Kind) inform(parent context.Context, namespace string) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	informer := toolscache.NewSharedIndexInformer(k.listWatch(namespace), k.empty, 0, toolscache.Indexers{
		ownIndex: func(item any) ([]string, error) { return []string{k.IndexOf(summaryOf(item))}, nil },
	})
	onError := func(ctx context.Context, reflector *toolscache.Reflector, err error) {
		// An outage leaves a filled cache in use, and the informer catches up afterwards.
		if notFilled := k.statesFor(namespace)[0].err; notFilled != nil || !errors.Is(k.confirm(ctx, namespace, err), ErrUnknown) {
			stop(err)
			return
		}
		toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
	if err := errors.Join(informer.SetTransform(k.transform), informer.SetWatchErrorHandlerWithContext(onError)); err != nil {
		return err
	}
	go informer.RunWithContext(ctx)

	// Events wait for the owners, since a child whose owner is not cached counts as an orphan.
	if await(ctx, func() bool { return informer.HasSynced() && IsClosed(k.owners.synced) }) == nil {
		events, err := informer.AddEventHandler(onChange(k.notify))
		if err != nil {
			stop(err)
		} else if await(ctx, events.HasSynced) == nil {
			k.enter(namespace, state{store: informer.GetIndexer(), stop: stop})
		}
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// listWatch cuts each page of a list down before it asks for the next. Where the API server cannot
// stream a list, a plain informer holds every object whole before it transforms the first.
func (k *Kind) listWatch(namespace string) *toolscache.ListWatch {
	request := func(options metav1.ListOptions) client.ListOption {
		options.LabelSelector = k.options.Selector
		return listOptions(namespace, options)
	}
	return &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			return k.client.Watch(ctx, k.emptyList(Whole), request(options))
		},
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.Limit > 0 {
				options.ResourceVersion = "" // asked for any version, the server ignores the limit
			}
			page := k.emptyList(Whole)
			if err := k.client.List(ctx, page, request(options)); err != nil {
				return nil, err
			}
			list := &metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}}
			return list, meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
				result, err := k.transform(item)
				smaller, _ := result.(runtime.Object)
				list.Items = append(list.Items, smaller)
				return err
			})
		},
	}
}

func onChange(notify func(before, after client.Object, initial bool)) toolscache.ResourceEventHandler {
	unwrap := func(item any) client.Object {
		if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		return summaryOf(item)
	}
	return toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(item any, initial bool) { notify(nil, unwrap(item), initial) },
		UpdateFunc: func(before, after any) { notify(unwrap(before), unwrap(after), false) },
		DeleteFunc: func(item any) { notify(unwrap(item), nil, false) },
	}
}

// Stub stands for an object that is not at hand whole. It has only its namespace, name and version.
type Stub struct {
	metav1.PartialObjectMetadata
	index string
}

// entry is how the informer stores an object that is packed, or past its size limit. It has no ObjectMeta,
// which would make it three times as large. It never changes.
type entry struct {
	namespace, name, version, index string
	packed                          []byte
}

func (k *Kind) entryOf(object client.Object, packed []byte) *entry {
	return &entry{object.GetNamespace(), object.GetName(), object.GetResourceVersion(), k.IndexOf(object), packed}
}

func (e *entry) GetObjectMeta() metav1.Object     { return e.stub() }
func (e *entry) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (e *entry) DeepCopyObject() runtime.Object   { return e }

func (e *entry) stub() *Stub {
	stub := &Stub{index: e.index}
	stub.Namespace, stub.Name, stub.ResourceVersion = e.namespace, e.name, e.version
	return stub
}

// summaryOf takes an item of the informer's store, or nil, and decodes nothing.
func summaryOf(item any) client.Object {
	if stored, is := item.(*entry); is {
		return stored.stub()
	}
	object, _ := item.(client.Object)
	return object
}

// IsStub reports whether a cached object is a [*Stub].
func IsStub(object client.Object) bool {
	_, is := object.(*Stub)
	return is
}

// IndexOf returns what [Options.Index] says of a cached object, or said before it became a stub.
func (k *Kind) IndexOf(object client.Object) string {
	if stub, is := object.(*Stub); is {
		return stub.index
	}
	if k.options.Index == nil {
		return object.GetNamespace()
	}
	return k.options.Index(object)
}

func (k *Kind) transform(item any) (_ any, err error) {
	object, ok := item.(client.Object)
	if !ok {
		return item, nil
	}
	object.SetManagedFields(nil)
	if k.options.Transform != nil {
		item, err = k.options.Transform(item)
	}
	object, ok = item.(client.Object)
	switch {
	case err != nil || !ok:
	case k.options.SizeLimit != nil && sizeOf(reflect.ValueOf(object)) >= k.options.SizeLimit(object):
		return k.entryOf(object, nil), nil
	case k.options.Pack != nil && k.options.Pack(object) && codecOf(object) != nil:
		return k.pack(object), nil
	case strings.HasPrefix(reflect.TypeOf(object).Elem().PkgPath(), "istio.io/"):
		// A protobuf message sets itself up on first use, which would race with the cache's other readers. A copy has done that.
		return Clone(object), nil
	}
	return item, err
}

// sizeOf estimates the memory that a value holds. Encoding it would take longer, and says less: an empty
// item of a list has 2 bytes of JSON, and may take 400.
func sizeOf(value reflect.Value) (size int) {
	switch value.Kind() { //nolint:exhaustive // the others hold no more than their own size
	case reflect.String:
		return value.Len()
	case reflect.Pointer, reflect.Interface:
		if !value.IsNil() {
			return int(value.Elem().Type().Size()) + sizeOf(value.Elem())
		}
	case reflect.Slice:
		size = value.Len() * int(value.Type().Elem().Size())
		for i := range value.Len() {
			size += sizeOf(value.Index(i))
		}
	case reflect.Map:
		for entry := value.MapRange(); entry.Next(); {
			size += int(value.Type().Key().Size()+value.Type().Elem().Size()) + sizeOf(entry.Key()) + sizeOf(entry.Value())
		}
	case reflect.Struct:
		for i := range value.NumField() {
			// Unexported fields lead to what objects share, such as a protobuf type's descriptor.
			if field := value.Field(i); field.CanInterface() {
				size += sizeOf(field)
			}
		}
	}
	return size
}
