package pvcviewer

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// +kubebuilder:webhookconfiguration:mutating=true,name=pvcviewer-mutating-webhook-configuration
// +kubebuilder:webhookconfiguration:mutating=false,name=pvcviewer-validating-webhook-configuration
// +kubebuilder:webhook:name=mpvcviewer.kb.io,path=/mutate-kubeflow-org-v1alpha1-pvcviewer,mutating=true,failurePolicy=fail,sideEffects=None,groups=kubeflow.org,resources=pvcviewers,verbs=create;update,versions=v1alpha1,admissionReviewVersions=v1,serviceName=pvcviewer-webhook-service,serviceNamespace=kubeflow
// +kubebuilder:webhook:name=vpvcviewer.kb.io,path=/validate-kubeflow-org-v1alpha1-pvcviewer,mutating=false,failurePolicy=fail,sideEffects=None,groups=kubeflow.org,resources=pvcviewers,verbs=create;update,versions=v1alpha1,admissionReviewVersions=v1,serviceName=pvcviewer-webhook-service,serviceNamespace=kubeflow

const generatedSuffixLength = 5

// SetupWebhooks adds the defaulting and validating webhooks to the manager.
func (o *Options) SetupWebhooks(mgr manager.Manager, _ routing.Settings) error {
	hooks := webhooks{options: *o}
	return builder.WebhookManagedBy(mgr, &v1alpha1.PVCViewer{}).WithDefaulter(hooks).WithValidator(hooks).Complete()
}

type webhooks struct{ options Options }

// Default fills in a pod spec that is entirely empty. It reads the operator's file each time, so
// that an edited ConfigMap needs no restart.
func (w webhooks) Default(_ context.Context, viewer *v1alpha1.PVCViewer) error {
	if viewer.DeletionTimestamp != nil || viewer.Spec.Unreadable() != "" || !isEmpty(viewer.Spec.PodSpec) {
		return nil
	}
	operators, err := readPodSpec(w.options.podSpecPath)
	if err != nil {
		return apierrors.NewInternalError(fmt.Errorf("spec.podSpec is empty, and the default in DEFAULT_POD_SPEC_PATH cannot be used: %w", err))
	}
	// The API server would generate the name only after the base URL is fixed.
	if stem := viewer.GenerateName; viewer.Name == "" && stem != "" {
		viewer.Name = stem[:min(len(stem), validation.DNS1123LabelMaxLength-generatedSuffixLength)] + rand.String(generatedSuffixLength)
	}
	baseURL := cmp.Or(parseNetworking(viewer, w.options.basePrefixes).path, urlpath.PVCViewer("", viewer.Namespace, viewer.Name))
	viewer.Spec.PodSpec = defaultPodSpec(operators, claimName(viewer), baseURL)
	return nil
}

func (w webhooks) ValidateCreate(_ context.Context, viewer *v1alpha1.PVCViewer) (admission.Warnings, error) {
	return nil, refuse(viewer, validationErrors(viewer, w.options.basePrefixes))
}

func (w webhooks) ValidateUpdate(_ context.Context, before, after *v1alpha1.PVCViewer) (admission.Warnings, error) {
	if after.DeletionTimestamp != nil {
		return nil, nil
	}
	return nil, refuse(after, newValidationErrors(before, after, w.options.basePrefixes))
}

func (webhooks) ValidateDelete(context.Context, *v1alpha1.PVCViewer) (admission.Warnings, error) {
	return nil, nil
}

func refuse(viewer *v1alpha1.PVCViewer, faults field.ErrorList) error {
	if len(faults) == 0 {
		return nil
	}
	return apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind("PVCViewer").GroupKind(), viewer.Name, faults)
}
