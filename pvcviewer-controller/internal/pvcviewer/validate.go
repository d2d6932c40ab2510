package pvcviewer

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
)

var specField = field.NewPath("spec")

// podSpecErrors lists why the viewer can have no pod. The reconciler checks too, as webhooks can be off.
func podSpecErrors(viewer *v1alpha1.PVCViewer) field.ErrorList {
	if cause := viewer.Spec.Unreadable(); cause != "" {
		return field.ErrorList{field.Invalid(specField, field.OmitValueType{}, cause)}
	}
	var faults field.ErrorList
	if len(viewer.Name) > validation.DNS1123LabelMaxLength {
		faults = append(faults, field.TooLong(field.NewPath("metadata", "name"), viewer.Name, validation.DNS1123LabelMaxLength))
	}
	claim, podSpec := claimName(viewer), viewer.Spec.PodSpec
	mountsClaim := func(volume corev1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim
	}
	switch {
	case claim == "":
		faults = append(faults, field.Required(specField.Child("pvc"), "the name of the claim to browse"))
	case len(validation.IsDNS1123Subdomain(claim)) > 0:
		faults = append(faults, field.Invalid(specField.Child("pvc"), viewer.Spec.PVC, "must be the name of a PersistentVolumeClaim"))
	case len(podSpec.Containers) > 0 && !slices.ContainsFunc(podSpec.Volumes, mountsClaim):
		faults = append(faults, field.Required(specField.Child("podSpec", "volumes"), "a volume for the claim "+claim))
	}
	if len(podSpec.Containers) == 0 {
		faults = append(faults, field.Required(specField.Child("podSpec", "containers"), "at least one container"))
	}
	return faults
}

// validationErrors lists why the webhook rejects a new viewer.
func validationErrors(viewer *v1alpha1.PVCViewer, allowed []string) field.ErrorList {
	network := parseNetworking(viewer, allowed)
	faults := slices.Concat(podSpecErrors(viewer), network.ignored)
	if network.refused != nil {
		faults = append(faults, network.refused)
	}
	// A stored viewer without a port keeps Kubeflow's 80, where File Browser does not listen.
	if asked := trimmed(viewer.Spec.Networking); asked != (v1alpha1.Networking{}) && asked.TargetPort == (intstr.IntOrString{}) {
		faults = append(faults, field.Required(networkingField.Child("targetPort"), "the number or name of the pod's port"))
	}
	return faults
}

// newValidationErrors leaves out what was wrong before, so that a stored viewer can still be edited and deleted.
func newValidationErrors(before, after *v1alpha1.PVCViewer, allowed []string) field.ErrorList {
	known := validationErrors(before, allowed)
	return slices.DeleteFunc(validationErrors(after, allowed), func(fault *field.Error) bool {
		return slices.ContainsFunc(known, func(old *field.Error) bool { return reflect.DeepEqual(old, fault) })
	})
}
