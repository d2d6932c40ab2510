package owned

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

const scanPageSize = 500

func (s *Set[T]) unlabelled() string { return OwnerKindLabel + "!=" + s.label }

// scanUnlabelled runs at start, and records the objects that owners control and the cache cannot see.
// Owners need no search of their own then, unless their namespace has objects without an owner.
func (s *Set[T]) scanUnlabelled(ctx context.Context) error {
	owners, err := s.owners.List(ctx, metav1.NamespaceAll)
	if err != nil {
		return err
	}
	namespaces, err := s.owners.Namespaces(ctx, s.options.AlsoIn...)
	if err != nil {
		return err
	}
	withOwnerless := sets.New[string]()
	for _, namespace := range namespaces {
		page := &metav1.PartialObjectMetadataList{}
		for first := true; first || page.Continue != ""; first = false {
			options := &client.ListOptions{Namespace: namespace, Limit: scanPageSize, Continue: page.Continue, Raw: &metav1.ListOptions{LabelSelector: s.unlabelled()}}
			page = &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: s.kind.GroupVersion().String(), Kind: s.kind.Kind + "List"}}
			if err := s.manager.GetAPIReader().List(ctx, page, options); err != nil {
				return fmt.Errorf("list the unlabelled objects: %w", err)
			}
			for _, found := range page.Items {
				if owner, mayBeChild := s.ownerOf(&found); mayBeChild && owner.Name == "" {
					withOwnerless.Insert(found.Namespace)
				} else if mayBeChild && !s.isInForeignNamespace(owner, found.Namespace) {
					s.known.edit(owner, func(r *ownerRecord) { r.add(client.ObjectKeyFromObject(&found), "") })
				}
			}
		}
	}
	for _, owner := range owners {
		if !withOwnerless.Has(owner.GetNamespace()) {
			s.known.edit(client.ObjectKeyFromObject(owner), func(r *ownerRecord) { r.searched = owner.GetUID() })
		}
	}
	return nil
}

// searchOnce looks for children that were restored along with their owner. The backup may be of an
// earlier controller, whose children never reach the cache.
func (s *Set[T]) searchOnce(ctx context.Context, owner client.Object) error {
	if s.options.Recognize == nil || owner.GetNamespace() == "" || s.known.of(owner).searched == owner.GetUID() {
		return nil
	}
	// Version 0 is served from the API server's memory, where a selector is cheap.
	options := &metav1.ListOptions{LabelSelector: s.unlabelled(), ResourceVersion: "0"}
	if s.options.NameLabel != "" && len(validation.IsValidLabelValue(owner.GetName())) == 0 {
		// This also finds a labelled child that the cache has yet to see, and whose name no create would meet.
		options.LabelSelector = s.options.NameLabel + "=" + owner.GetName()
	}
	candidates, err := lists.Read(ctx, s.manager.GetAPIReader(), s.manager.GetScheme(), s.empty, &client.ListOptions{Namespace: owner.GetNamespace(), Raw: options})
	if err != nil {
		return err
	}
	s.known.edit(client.ObjectKeyFromObject(owner), func(r *ownerRecord) {
		for _, found := range candidates {
			if s.isChild(owner, found) {
				r.add(client.ObjectKeyFromObject(found), found.GetResourceVersion())
			}
		}
		r.searched = owner.GetUID()
	})
	return nil
}

// AlsoIn returns the same set with more [Options.AlsoIn], for a caller that knows where an owner had
// children under earlier settings. It asks the API server for those. There the set cleans up after deleted
// owners only with [Options.DeleteStrays], and it finds nothing where it may not list.
func (s *Set[T]) AlsoIn(ctx context.Context, owner client.Object, namespaces ...string) (*Set[T], error) {
	view := *s
	for _, namespace := range namespaces {
		if !view.isInForeignNamespace(client.ObjectKeyFromObject(owner), namespace) {
			continue
		}
		view.options.AlsoIn = append(slices.Clip(view.options.AlsoIn), namespace)
		found, err := lists.Read(ctx, s.manager.GetAPIReader(), s.manager.GetScheme(), s.empty,
			client.InNamespace(namespace), client.MatchingLabels{OwnerKindLabel: s.label, ownerNamespaceLabel: owner.GetNamespace()})
		if err != nil && !apierrors.IsForbidden(err) {
			return s, err
		}
		for _, child := range found {
			if view.isChild(owner, child) {
				s.known.setVersion(owner, child, child.GetResourceVersion())
			}
		}
	}
	return &view, nil
}
