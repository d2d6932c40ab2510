package owned

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/lists"
)

// isStray reports whether the object is a child that earlier settings put in another namespace.
//
// Nothing says that tenants cannot write there. So a stray is only ever deleted, and never updated or
// counted: whoever forges one loses that object, and gains nothing. A copy is no stray, since the mark
// holds the object's own namespace and name.
func (s *Set[T]) isStray(ownerKey client.ObjectKey, found metav1.Object) bool {
	if !s.options.DeleteStrays || !s.isInForeignNamespace(ownerKey, found.GetNamespace()) {
		return false
	}
	owner := &metav1.ObjectMeta{Namespace: ownerKey.Namespace, Name: ownerKey.Name}
	hashed := hashedName(owner.Namespace, "")
	named := strings.HasPrefix(found.GetName(), owner.Namespace+".") || strings.HasPrefix(found.GetName(), hashed[:len(hashed)-hashLength])
	return named && found.GetLabels()[OwnerKindLabel] == s.label && s.hasRemoteMark(owner, found)
}

func (s *Set[T]) cachedStrays(ctx context.Context, owner client.ObjectKey) (strays []client.ObjectKey, _ error) {
	if !s.options.DeleteStrays {
		return nil, nil
	}
	reader, err := s.watch.Reader()
	if err != nil {
		return nil, err
	}
	candidates, err := lists.Read(ctx, reader, s.manager.GetScheme(), s.empty, client.MatchingFields{ownerIndex: owner.String()}, client.UnsafeDisableDeepCopy)
	for _, found := range candidates {
		if s.isStray(owner, found) {
			strays = append(strays, client.ObjectKeyFromObject(found))
		}
	}
	return strays, err
}

// PruneStrays removes what [Options.DeleteStrays] finds of the owner, or of an earlier owner of its name.
func (s *Set[T]) PruneStrays(ctx context.Context, owner client.Object) error {
	ownerKey := client.ObjectKeyFromObject(owner)
	strays, err := s.cachedStrays(ctx, ownerKey)
	for _, key := range strays {
		err = errors.Join(err, s.deleteRemote(ctx, key, func(found T) bool { return s.isStray(ownerKey, found) }))
	}
	return err
}

// deleteRemote reads the object from the API server, and deletes it if it is still the child.
func (s *Set[T]) deleteRemote(ctx context.Context, key client.ObjectKey, isChild func(T) bool) error {
	found := clone(s.empty)
	err := s.manager.GetAPIReader().Get(ctx, key, found)
	if err == nil && found.GetDeletionTimestamp() == nil && isChild(found) {
		err = s.deleteIf(ctx, found, client.Preconditions{UID: new(found.GetUID())})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete %s %s: %w", s.kind.Kind, key, err)
	}
	return nil
}
