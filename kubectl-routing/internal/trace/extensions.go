package trace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

// result is a list, with the error that may have left it short.
type result[T any] struct {
	items []T
	err   error
}

// kindsWith asks the cluster, so that a kind which the plugin has never heard of is not overlooked.
func (t *tracer) kindsWith(ctx context.Context, effect mesh.Effect) result[schema.GroupVersionKind] {
	return remember(t, fmt.Sprint(effect), func() (found result[schema.GroupVersionKind]) {
		crds := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinitionList"}}
		found.err = t.cluster.List(ctx, crds)
		for i := range crds.Items {
			if mesh.EffectOf(&crds.Items[i]) != effect {
				continue
			}
			kind, err := t.cluster.Mapper.KindFor(schema.ParseGroupResource(crds.Items[i].Name).WithVersion(""))
			if err == nil {
				found.items = append(found.items, kind)
			} else if !read.Absent(err) {
				found.err = err
			}
		}
		return found
	})
}

// extensionsIn includes the objects that have no namespace.
func (t *tracer) extensionsIn(ctx context.Context, effect mesh.Effect, namespace string) result[mesh.Extension] {
	return remember(t, fmt.Sprint(effect, " ", namespace), func() result[mesh.Extension] {
		kinds := t.kindsWith(ctx, effect)
		found := result[mesh.Extension]{err: kinds.err}
		for _, kind := range kinds.items {
			within := namespace
			if mapping, err := t.cluster.Mapper.RESTMapping(kind.GroupKind(), kind.Version); err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot {
				within = ""
			}
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			found.err = cmp.Or(found.err, t.cluster.List(ctx, list, client.InNamespace(within)))
			for i := range list.Items {
				object := &list.Items[i]
				if extension, matters := mesh.ExtensionOf(object); matters && !t.isVouchedFor(ctx, object) {
					found.items = append(found.items, extension)
				}
			}
		}
		return found
	})
}

// checkExtensions names each extension in the namespaces that applies.
func (t *tracer) checkExtensions(ctx context.Context, r *Report, step, subject string, effect mesh.Effect, namespaces []string, applies func(mesh.Extension) bool) {
	var names []string
	for _, namespace := range namespaces {
		found := t.extensionsIn(ctx, effect, namespace)
		r.unread(step, found.err)
		for _, extension := range found.items {
			if applies(extension) {
				names = append(names, extension.Kind+" "+extension.Name)
			}
		}
	}
	r.unevaluated(step, subject, names)
}

// checkTargeted looks for policies of the Gateway API's sort on one object.
func (t *tracer) checkTargeted(ctx context.Context, r *Report, step, kind string, key client.ObjectKey) {
	t.checkExtensions(ctx, r, step, "On "+kind+" "+key.String(), mesh.OnTargets, []string{key.Namespace},
		func(extension mesh.Extension) bool { return extension.MayTarget(kind, key.Name) })
}

// namespacesOf returns those whose objects can apply to the proxy.
func namespacesOf(proxy authz.Proxy) []string {
	return distinct(proxy.Namespace, proxy.RootNamespace, cmp.Or(proxy.ServiceNamespace, proxy.Namespace))
}

func distinct(items ...string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// isVouchedFor reports whether the object is marked as harmless where only an operator can have done that.
func (t *tracer) isVouchedFor(ctx context.Context, object client.Object) bool {
	return mesh.IsMarkedHarmless(object) && !t.tenantsMayWrite(ctx, object.GetNamespace())
}
