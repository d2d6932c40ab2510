package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// floor is a bare client's work: to give a second set of owners the children and status that the
// controller gave the first.
type floor struct {
	bare     client.Client
	owners   []*unstructured.Unstructured
	children map[types.UID][]client.Object
	statuses []client.Patch
}

// prepareFloor fails if the controller left an owner without a route or status.
func (s *server) prepareFloor(ctx context.Context, served *site) (f floor, err error) {
	if f.owners, err = s.createOwners(ctx, served.of, len(served.owners)); err != nil {
		return f, err
	}
	if err := s.createCrowd(ctx); err != nil {
		return f, err
	}
	if f.children, err = served.copyWork(ctx, served.owners, f.owners); err != nil {
		return f, err
	}
	for _, owner := range f.owners {
		patch, err := (&unstructured.Unstructured{Object: map[string]any{"status": owner.Object["status"]}}).MarshalJSON()
		if err != nil {
			return f, err
		}
		f.statuses = append(f.statuses, client.RawPatch(types.MergePatchType, patch))
	}
	config, err := s.ActAs(ctx, served.of.controller())
	if err != nil {
		return f, err
	}
	config.QPS = -1
	f.bare, err = client.New(config, client.Options{Scheme: s.Client.Scheme(), Mapper: s.Client.RESTMapper()})
	return f, err
}

func (f floor) time(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	err := inParallel(ctx, len(f.owners), func(i int) error {
		for _, child := range f.children[f.owners[i].GetUID()] {
			if err := f.bare.Create(ctx, child); err != nil {
				return err
			}
		}
		return f.bare.Status().Patch(ctx, f.owners[i], f.statuses[i])
	})
	return time.Since(began), err
}

// copyWork gives each of the owners the status of its counterpart, and returns their children by UID.
func (s *server) copyWork(ctx context.Context, served, owners []*unstructured.Unstructured) (map[types.UID][]client.Object, error) {
	counterpart := map[types.UID]*unstructured.Unstructured{}
	for i, owner := range served {
		counterpart[owner.GetUID()] = owners[i]
	}
	children, routed := map[types.UID][]client.Object{}, map[types.UID]bool{}
	for _, kind := range childKinds {
		found, err := s.list(ctx, kind, client.HasLabels{owned.OwnerKindLabel})
		if err != nil {
			return nil, err
		}
		for i := range found {
			owner := counterpart[metav1.GetControllerOf(&found[i]).UID]
			if owner == nil {
				continue
			}
			child, err := s.unstored(&found[i], owner)
			if err != nil {
				return nil, err
			}
			children[owner.GetUID()] = append(children[owner.GetUID()], child)
			routed[owner.GetUID()] = routed[owner.GetUID()] || strings.Contains(kind.Group, "networking")
		}
	}
	stored, err := s.list(ctx, served[0].GroupVersionKind())
	for _, found := range stored {
		if owner := counterpart[found.GetUID()]; owner != nil {
			if owner.Object["status"] = found.Object["status"]; !routed[owner.GetUID()] || found.Object["status"] == nil {
				return nil, fmt.Errorf("%s has no route or no status", found.GetName())
			}
		}
	}
	return children, err
}

// unstored returns a child for another owner. A built-in kind is typed, so that it is sent as protobuf.
func (s *server) unstored(stored, owner *unstructured.Unstructured) (client.Object, error) {
	child := &unstructured.Unstructured{Object: map[string]any{"spec": stored.Object["spec"]}}
	child.SetGroupVersionKind(stored.GroupVersionKind())
	child.SetNamespace(owner.GetNamespace())
	child.SetName(stored.GetName())
	child.SetLabels(stored.GetLabels())
	child.SetAnnotations(stored.GetAnnotations())
	child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	if strings.Contains(stored.GroupVersionKind().Group, ".") {
		return child, nil
	}
	empty, err := s.Client.Scheme().New(stored.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(child.Object, empty)
	if service, ok := empty.(*corev1.Service); ok {
		service.Spec.ClusterIP, service.Spec.ClusterIPs = "", nil
	}
	return empty.(client.Object), err //nolint:forcetypeassert // every child has metadata
}
