// Package admission validates Workspaces and WorkspaceKinds.
//
// An update is refused only for what it newly breaks, so that stored objects stay editable.
package admission

import (
	"errors"
	"flag"
	"fmt"

	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// +kubebuilder:webhookconfiguration:mutating=false,name=workspaces-validating-webhook-configuration
// +kubebuilder:webhook:name=vworkspace.kb.io,path=/validate-kubeflow-org-v1beta1-workspace,mutating=false,failurePolicy=fail,sideEffects=None,groups=kubeflow.org,resources=workspaces,verbs=create;update,versions=v1beta1,admissionReviewVersions=v1,serviceName=workspaces-webhook-service,serviceNamespace=kubeflow-workspaces
// +kubebuilder:webhook:name=vworkspacekind.kb.io,path=/validate-kubeflow-org-v1beta1-workspacekind,mutating=false,failurePolicy=fail,sideEffects=None,groups=kubeflow.org,resources=workspacekinds,verbs=create;update;delete,versions=v1beta1,admissionReviewVersions=v1,serviceName=workspaces-webhook-service,serviceNamespace=kubeflow-workspaces

// Options are the webhooks' settings. The zero value has the defaults.
type Options struct {
	warnOnly        warnOnlyChecks
	requireCanMount bool
}

// BindFlags reads the environment and defines the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &o.warnOnly, parseWarnOnlyChecks, "warn-only-checks",
			fmt.Sprintf("Admission checks that warn and do not refuse, comma-separated, among %s.", optionalChecks), "WARN_ONLY_CHECKS"),
		envflag.Var(flags, &o.requireCanMount, envflag.Bool, "require-can-mount",
			"Refuse to mount a claim or Secret that lacks the can-mount label. Needs the RBAC permission to get both.", "REQUIRE_CAN_MOUNT"),
	)
}

// Setup adds the webhooks. They read from the API server, since a replica that is not the leader has
// no caches, and an object may arrive right after the one that it names.
func (o *Options) Setup(mgr manager.Manager, settings routing.Settings) error {
	authorization, err := authorizationv1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("make a client for access reviews: %w", err)
	}
	workspaces := workspaceValidator{Options: *o, server: mgr.GetAPIReader()}
	kinds := kindValidator{Options: *o, server: mgr.GetAPIReader(), reviews: authorization.SubjectAccessReviews(), settings: settings}
	return errors.Join(
		builder.WebhookManagedBy(mgr, &v1beta1.Workspace{}).WithValidator(workspaces).Complete(),
		builder.WebhookManagedBy(mgr, &v1beta1.WorkspaceKind{}).WithValidator(kinds).Complete(),
	)
}
