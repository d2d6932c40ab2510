package admission

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Each costs a request to the API server.
const maxAddedRoles = 64

// checkMayBind prevents privilege escalation: the controller may bind any role, and a kind's editor may not.
func (f *findings) checkMayBind(ctx context.Context, reviews authorizationv1client.SubjectAccessReviewInterface, old, kind *v1beta1.WorkspaceKind) error {
	at := templatePath.Child("serviceAccount", "clusterRoles")
	added := roleNames(kind).Difference(roleNames(old))
	if len(added) > maxAddedRoles {
		f.add(checkClusterRoles, field.Forbidden(at, fmt.Sprintf("at most %d can be added at once", maxAddedRoles)))
		return nil
	}
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return err
	}
	editor, extra := request.UserInfo, map[string]authorizationv1.ExtraValue{}
	for key, values := range editor.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	for _, role := range sets.List(added) {
		review, err := reviews.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: editor.Username, UID: editor.UID, Groups: editor.Groups, Extra: extra,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "bind", Group: rbacv1.GroupName, Resource: "clusterroles", Name: role},
		}}, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("ask whether %s may bind ClusterRole %s: %w", editor.Username, role, err)
		}
		if !review.Status.Allowed {
			f.add(checkClusterRoles, field.Forbidden(at.Key(role), editor.Username+" may not bind this ClusterRole in all namespaces"))
		}
	}
	return nil
}

func roleNames(kind *v1beta1.WorkspaceKind) sets.Set[string] {
	names := sets.New[string]()
	for _, role := range kind.Spec.PodTemplate.ServiceAccount.ClusterRoles {
		names.Insert(role.Name)
	}
	return names
}
