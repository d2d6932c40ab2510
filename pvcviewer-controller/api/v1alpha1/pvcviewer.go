// Package v1alpha1 is the PVCViewer API.
//
// +groupName=kubeflow.org
// +kubebuilder:object:generate=true
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "kubeflow.org", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PVCViewer{}, &PVCViewerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// PVCViewer is a file browser for one PersistentVolumeClaim.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=boolean,JSONPath=".status.ready"
// +kubebuilder:printcolumn:name="Routed",type=string,JSONPath=".status.conditions[?(@.type=='RouteReady')].status"
// +kubebuilder:printcolumn:name="Claim",type=string,JSONPath=".spec.pvc"
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=".status.url"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type PVCViewer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PVCViewerSpec   `json:"spec,omitempty"`
	Status PVCViewerStatus `json:"status,omitempty,omitzero"`
}

// PVCViewerList is a list of PVCViewers.
//
// +kubebuilder:object:root=true
type PVCViewerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PVCViewer `json:"items"`
}
