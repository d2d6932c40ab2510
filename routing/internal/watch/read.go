package watch

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Err says why the kind cannot be read in a namespace or, for "", in any. That is an [*UnavailableError], or
// wraps [ErrUnknown]. When the answer changes, the owners are requeued.
func (k *Kind) Err(namespace string) error {
	k.asked.Store(true)
	if k.owners.Manager == nil {
		return nil
	}
	var err error
	for _, s := range k.statesFor(namespace) {
		if err = s.err; err == nil {
			return nil
		}
	}
	if err == nil { // the manager does not watch that namespace
		return &UnavailableError{Kind: k.GroupVersionKind, forbidden: true, namespace: namespace}
	}
	return err
}

// Cached returns the cache's own copy of an object, which may be a [*Stub], or nil.
func (k *Kind) Cached(key client.ObjectKey) client.Object {
	for _, s := range k.statesFor(key.Namespace) {
		if s.store != nil {
			item, _, _ := s.store.GetByKey(toolscache.NamespacedNameAsObjectName(key).String())
			return k.unpack(item)
		}
	}
	return nil
}

// Indexed returns the cache's own copies of the objects for which [Options.Index] gave the value.
func (k *Kind) Indexed(value string) []client.Object { return k.indexed(value, k.unpack) }

// Summaries is [Kind.Indexed] for a caller that needs no more than a [Stub] has. It decodes nothing.
func (k *Kind) Summaries(value string) []client.Object { return k.indexed(value, summaryOf) }

func (k *Kind) indexed(value string, read func(item any) client.Object) (objects []client.Object) {
	for _, s := range k.statesFor(metav1.NamespaceAll) {
		if s.store != nil {
			items, _ := s.store.ByIndex(ownIndex, value) // which fails only for an unknown index
			objects = appendObjects(objects, items, read)
		}
	}
	return objects
}

// Get fills an object, which then shares memory with the cache. It reads a stub's object from the API server.
func (k *Kind) Get(ctx context.Context, key client.ObjectKey, into client.Object) error {
	if err := k.Err(key.Namespace); err != nil {
		return err
	}
	switch cached := k.Cached(key); {
	case k.owners.Manager == nil || IsStub(cached):
		err := k.owners.Server.Get(ctx, key, into)
		if err == nil || apierrors.IsNotFound(err) {
			return err
		}
		k.owners.retryAll()
		return k.classify(key.Namespace, err)
	case cached == nil: // or else the informer has just stopped
		return cmp.Or[error](k.Err(key.Namespace), apierrors.NewNotFound(schema.GroupResource{Group: k.Group, Resource: k.Kind}, key.Name))
	case reflect.TypeOf(cached) != reflect.TypeOf(into):
		return fmt.Errorf("read %s %s: the cache holds a %T, not a %T", k.Kind, key.Name, cached, into)
	default:
		Fill(into, cached)
		return nil
	}
}

// List returns the cache's own copies of the objects in a namespace, or in all. Some may be stubs.
func (k *Kind) List(ctx context.Context, namespace string) (objects []client.Object, _ error) {
	if k.owners.Manager == nil {
		if err := k.EachOnServer(ctx, namespace, metav1.ListOptions{}, Whole, func(found client.Object) { objects = append(objects, found) }); err != nil {
			return nil, k.classify(namespace, err)
		}
		return objects, nil
	}
	if err := k.Err(namespace); err != nil {
		return nil, err
	}
	for _, s := range k.statesFor(namespace) {
		switch {
		case s.err != nil:
			return nil, s.err
		case namespace == metav1.NamespaceAll:
			objects = appendObjects(objects, s.store.List(), k.unpack)
		default:
			items, _ := s.store.ByIndex(ownIndex, namespace)
			objects = appendObjects(objects, items, k.unpack)
			if err := k.checkCaughtUp(ctx, s, namespace, objects); err != nil {
				return nil, err
			}
		}
	}
	return objects, nil
}

func appendObjects(objects []client.Object, items []any, read func(item any) client.Object) []client.Object {
	for _, item := range items {
		objects = append(objects, read(item))
	}
	return objects
}

// Fill makes an object a shallow copy of another of its type.
func Fill(into, from client.Object) { reflect.ValueOf(into).Elem().Set(reflect.ValueOf(from).Elem()) }
