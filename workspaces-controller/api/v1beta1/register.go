// Package v1beta1 is the API of Kubeflow Notebooks v2: Workspace and WorkspaceKind.
//
// +groupName=kubeflow.org
// +kubebuilder:object:generate=true
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "kubeflow.org", Version: "v1beta1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Workspace{}, &WorkspaceList{}, &WorkspaceKind{}, &WorkspaceKindList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Kubeflow's web backend uses these keys too.
const (
	// WorkspaceNameLabel is on a Workspace's children and pod.
	WorkspaceNameLabel = "notebooks.kubeflow.org/workspace-name"
	// ImageSourceLabel, set to "true", lets a ConfigMap supply a kind's icon or logo.
	ImageSourceLabel = "notebooks.kubeflow.org/image-source"
	// CanMountLabel, set to "true", offers a PersistentVolumeClaim or Secret to Workspaces.
	CanMountLabel = "notebooks.kubeflow.org/can-mount"
	// KindFinalizer is on a WorkspaceKind while a Workspace names it.
	KindFinalizer = "notebooks.kubeflow.org/workspacekind-protection"
)

// ObjectName is the name of another Kubernetes object.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
type ObjectName string

// MountPath is an absolute path in the container, other than the root.
//
// +kubebuilder:validation:MinLength=2
// +kubebuilder:validation:MaxLength=4096
// +kubebuilder:validation:Pattern=`^/[^/].*$`
type MountPath string

// OptionID names an image or pod option within its kind.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=256
type OptionID string

// PortID names a port within its kind, and is the last segment of the port's URL.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9_-]*[a-z0-9])?$`
type PortID string

// PodMetadata is added to a Workspace's pod. The values are not templates.
type PodMetadata struct {
	// Labels go on the pod.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations go on the pod.
	Annotations map[string]string `json:"annotations,omitempty"`
}
