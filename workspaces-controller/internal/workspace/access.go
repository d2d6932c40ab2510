package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const accountRecheck = 15 * time.Second

// Adopting a ServiceAccount without an owner needs the delete permission, if the API server runs the
// admission plugin OwnerReferencesPermissionEnforcement.
//
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,verbs=bind

const (
	reasonAccount = "ServiceAccountFailed"
	reasonBinding = "RoleBindingFailed"
)

// grantAccess keeps the ServiceAccount and its RoleBindings, and returns the account's name, or "".
func (c *controller) grantAccess(ctx context.Context, p plan, report *reconciler.Report) string {
	workspace := p.Workspace
	var wanted []*rbacv1.RoleBinding
	account, err := c.applyAccount(ctx, p)
	if errors.Is(err, owned.ErrNameTaken) {
		// Its roles must not pass to whoever has the name now.
		report.Warn(reasonAccountTaken, fmt.Sprintf("ServiceAccount %s belongs to something else", accountName(workspace.Name)))
		report.RecheckIn(accountRecheck)
	} else {
		report.Fail(reasonAccount, err)
		for _, role := range p.Kind.Spec.PodTemplate.ServiceAccount.ClusterRoles {
			wanted = append(wanted, desiredBinding(workspace, account, role.Name))
		}
	}
	if p.Kind.Spec.Unreadable() == "" {
		report.Fail(reasonBinding, c.deleteBindingsExcept(ctx, workspace, wanted))
	}
	if account == "" {
		return ""
	}
	for _, binding := range wanted {
		_, err := c.bindings.Apply(ctx, workspace, owned.Child[*rbacv1.RoleBinding]{
			Desired: binding, Copy: copyBinding, Is: func(found *rbacv1.RoleBinding) bool { return found.RoleRef == binding.RoleRef },
		})
		report.Fail(reasonBinding, err)
	}
	return account
}

func (c *controller) applyAccount(ctx context.Context, p plan) (string, error) {
	switch existing, err := c.accounts.List(ctx, p.Workspace); {
	case err != nil || len(existing) == 0 && !p.buildable:
		return "", err
	case len(existing) == 0 && c.accountIsForeign(ctx, p.Workspace):
		return "", owned.ErrNameTaken
	}
	applied, err := c.accounts.Apply(ctx, p.Workspace, owned.Child[*corev1.ServiceAccount]{
		Desired: &corev1.ServiceAccount{ObjectMeta: childMeta(p.Workspace.Name, accountName(p.Workspace.Name))},
		Copy:    func(desired, target *corev1.ServiceAccount) bool { return routing.CopyMetadata(desired, target) },
		// Cloud identities and policies refer to the account by this name.
		ExactName: true,
	})
	if applied.Object == nil {
		return "", err
	}
	return applied.Object.Name, err
}

// accountIsForeign avoids a failing create each time that a Workspace polls for the name. An unclear
// case, such as the account of an earlier Workspace of that name, is left for the create to decide.
func (c *controller) accountIsForeign(ctx context.Context, workspace *v1beta1.Workspace) bool {
	found := &corev1.ServiceAccount{}
	if c.server.Get(ctx, client.ObjectKey{Namespace: workspace.Namespace, Name: accountName(workspace.Name)}, found) != nil {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(found)
	if owner == nil {
		return !hasNameLabel(workspace, found)
	}
	return owner.Kind != "Workspace" || owner.Name != workspace.Name
}

// deleteBindingsExcept also removes a binding whose name says one role and whose roleRef, which cannot be
// changed, another.
func (c *controller) deleteBindingsExcept(ctx context.Context, workspace *v1beta1.Workspace, wanted []*rbacv1.RoleBinding) error {
	existing, err := c.bindings.List(ctx, workspace)
	errs := []error{err}
	for _, found := range existing {
		granted := slices.ContainsFunc(wanted, func(b *rbacv1.RoleBinding) bool { return b.RoleRef == found.RoleRef })
		misnamed := slices.ContainsFunc(wanted, func(b *rbacv1.RoleBinding) bool { return b.Name == found.Name && b.RoleRef != found.RoleRef })
		if !granted || misnamed {
			errs = append(errs, c.bindings.Delete(ctx, workspace, found))
		}
	}
	return errors.Join(errs...)
}

func desiredBinding(workspace *v1beta1.Workspace, account, role string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: childMeta(workspace.Name, bindingName(workspace.Name, role)),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: workspace.Namespace}},
	}
}

func copyBinding(desired, target *rbacv1.RoleBinding) bool {
	changed := routing.CopyMetadata(desired, target) || !slices.Equal(desired.Subjects, target.Subjects)
	target.Subjects = slices.Clone(desired.Subjects)
	return changed
}
