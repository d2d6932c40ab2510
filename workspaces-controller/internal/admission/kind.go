package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

type kindValidator struct {
	Options
	server   client.Reader
	reviews  authorizationv1client.SubjectAccessReviewInterface
	settings routing.Settings
}

func (v kindValidator) ValidateCreate(ctx context.Context, kind *v1beta1.WorkspaceKind) (admission.Warnings, error) {
	return v.ValidateUpdate(ctx, &v1beta1.WorkspaceKind{}, kind)
}

func (v kindValidator) ValidateUpdate(ctx context.Context, old, kind *v1beta1.WorkspaceKind) (admission.Warnings, error) {
	// Adding and removing the finalizer must work even on an invalid kind.
	sameSpec := old.Generation > 0 && old.Generation == kind.Generation
	if sameSpec && !slices.Equal(old.Finalizers, kind.Finalizers) {
		return nil, nil
	}
	var found findings
	if cause := kind.Spec.Unreadable(); cause != "" {
		found.add(refuse, field.Invalid(specPath, field.OmitValueType{}, cause))
		return found.toResponse("WorkspaceKind", kind.Name, v.warnOnly)
	}
	if !sameSpec {
		found = v.inspect(kind).notIn(v.inspect(old))
	}
	found.checkDefaults(kind)
	if err := errors.Join(found.checkOptionsInUse(ctx, v.server, old, kind), found.checkMayBind(ctx, v.reviews, old, kind)); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	return found.toResponse("WorkspaceKind", kind.Name, v.warnOnly)
}

func (kindValidator) ValidateDelete(_ context.Context, kind *v1beta1.WorkspaceKind) (admission.Warnings, error) {
	var cause error
	switch {
	case kind.Status.Workspaces > 0:
		cause = fmt.Errorf("%d Workspaces use it", kind.Status.Workspaces)
	case slices.Contains(kind.Finalizers, v1beta1.KindFinalizer):
		cause = fmt.Errorf("it has the finalizer %s, which goes when no Workspace uses it", v1beta1.KindFinalizer)
	default:
		return nil, nil
	}
	return nil, apierrors.NewConflict(v1beta1.GroupVersion.WithResource("workspacekinds").GroupResource(), kind.Name, cause)
}

func (v kindValidator) inspect(kind *v1beta1.WorkspaceKind) (found findings) {
	found.checkMetadataSyntax(kind.Spec.PodTemplate.PodMetadata)
	found.checkTemplates(kind)
	found.checkImagePorts(kind)
	found.checkRoutes(kind, v.settings)
	found.checkRedirects(kind)
	found.checkExtraMounts(&kind.Spec.PodTemplate)
	found.checkProbe(kind)
	found.checkActivityRules(kind)
	found.checkFilterRules(kind.Spec.FilterRules)
	return found
}
