package admission

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

var (
	specPath     = field.NewPath("spec")
	templatePath = specPath.Child("podTemplate")
)

type workspaceValidator struct {
	Options
	server client.Reader
}

func (v workspaceValidator) ValidateCreate(ctx context.Context, workspace *v1beta1.Workspace) (admission.Warnings, error) {
	return v.validate(ctx, nil, workspace)
}

func (v workspaceValidator) ValidateUpdate(ctx context.Context, old, workspace *v1beta1.Workspace) (admission.Warnings, error) {
	// A pause is always allowed.
	if old.Spec.Unreadable() == workspace.Spec.Unreadable() && equality.Semantic.DeepEqual(old.Spec.PodTemplate, workspace.Spec.PodTemplate) {
		return nil, nil
	}
	return v.validate(ctx, old, workspace)
}

func (workspaceValidator) ValidateDelete(context.Context, *v1beta1.Workspace) (admission.Warnings, error) {
	return nil, nil
}

// validate takes a nil old for a new Workspace.
func (v workspaceValidator) validate(ctx context.Context, old, workspace *v1beta1.Workspace) (admission.Warnings, error) {
	var found findings
	if cause := workspace.Spec.Unreadable(); cause != "" {
		found.add(refuse, field.Invalid(specPath, field.OmitValueType{}, cause))
		return found.toResponse("Workspace", workspace.Name, v.warnOnly)
	}
	kind, kindName := &v1beta1.WorkspaceKind{}, string(workspace.Spec.Kind)
	if kindName == "" { // the schema lets a Workspace have no spec at all
		found.add(refuse, field.Required(specPath, ""))
		return found.toResponse("Workspace", workspace.Name, v.warnOnly)
	}
	var unusable string
	switch err := v.server.Get(ctx, client.ObjectKey{Name: kindName}, kind); {
	case apierrors.IsNotFound(err):
		unusable = "there is no such WorkspaceKind"
	case err != nil:
		return nil, apierrors.NewInternalError(fmt.Errorf("read WorkspaceKind %s: %w", kindName, err))
	case kind.Spec.Unreadable() != "":
		unusable = "the WorkspaceKind cannot be read: " + kind.Spec.Unreadable()
	}
	if unusable != "" && !onlyVolumesChanged(old, workspace) {
		found.add(refuse, field.Invalid(specPath.Child("kind"), kindName, unusable))
		return found.toResponse("Workspace", workspace.Name, v.warnOnly)
	}

	namespace := options.NamespaceLabels(ctx, v.server, workspace.Namespace)
	if len(kind.Spec.FilterRules) > 0 {
		// A failure to read would otherwise count as a finding that the stored Workspace had too.
		if _, err := namespace(); err != nil {
			return nil, apierrors.NewInternalError(err)
		}
	}
	if found = inspectWorkspace(workspace, kind, namespace); old != nil {
		found = found.notIn(inspectWorkspace(old, kind, namespace))
	} else {
		found.checkNew(workspace, kind)
	}
	if v.requireCanMount {
		if err := found.checkCanMount(ctx, v.server, old, workspace); err != nil {
			return nil, apierrors.NewInternalError(err)
		}
	}
	return found.toResponse("Workspace", workspace.Name, v.warnOnly)
}

func onlyVolumesChanged(old, workspace *v1beta1.Workspace) bool {
	return old != nil && old.Spec.PodTemplate.Options == workspace.Spec.PodTemplate.Options &&
		equality.Semantic.DeepEqual(old.Spec.PodTemplate.PodMetadata, workspace.Spec.PodTemplate.PodMetadata)
}

func inspectWorkspace(workspace *v1beta1.Workspace, kind *v1beta1.WorkspaceKind, namespace options.Labels) (found findings) {
	own := workspace.Spec.PodTemplate
	found.checkMetadataSyntax(own.PodMetadata)
	found.checkTenantKeys("labels", own.PodMetadata.Labels, kind.Spec.PodTemplate.PodMetadata.Labels)
	found.checkTenantKeys("annotations", own.PodMetadata.Annotations, kind.Spec.PodTemplate.PodMetadata.Annotations)
	found.checkMountPaths(own.Volumes, &kind.Spec.PodTemplate)
	known := true
	for _, list := range options.Lists(kind) {
		if id := list.ChosenBy(workspace); list.Find(id) == nil {
			known = false
			found.add(refuse, field.Invalid(templatePath.Child("options", list.Field), string(id), "WorkspaceKind "+kind.Name+" has no such option"))
		}
	}
	if known {
		found.checkNotDenied(workspace, kind, namespace)
	}
	return found
}

func (f *findings) checkNew(workspace *v1beta1.Workspace, kind *v1beta1.WorkspaceKind) {
	for _, cause := range validation.IsDNS1123Label(workspace.Name) {
		f.add(refuse, field.Invalid(field.NewPath("metadata", "name"), workspace.Name, cause))
	}
	if kind.DeletionTimestamp != nil {
		f.add(checkTerminatingKind, field.Invalid(specPath.Child("kind"), kind.Name, "the WorkspaceKind is being deleted"))
	}
}
