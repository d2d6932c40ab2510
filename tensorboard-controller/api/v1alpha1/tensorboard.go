// Package v1alpha1 is the Tensorboard API.
//
// +groupName=tensorboard.kubeflow.org
// +kubebuilder:object:generate=true
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "tensorboard.kubeflow.org", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Tensorboard{}, &TensorboardList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Tensorboard is a TensorBoard server that shows one folder of logs behind the gateway.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=".status.readyReplicas"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".status.conditions[0].deploymentState"
// +kubebuilder:printcolumn:name="Logs",type=string,JSONPath=".spec.logspath"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type Tensorboard struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TensorboardSpec   `json:"spec,omitempty"`
	Status TensorboardStatus `json:"status,omitempty,omitzero"`
}

// TensorboardSpec is what the Tensorboard's owner asks for.
type TensorboardSpec struct {
	// LogsPath is where the logs are: pvc://CLAIM/FOLDER, a URL such as s3://BUCKET/FOLDER, or an
	// absolute path, at which the claim tb-volume is mounted.
	LogsPath string `json:"logspath"`
}

// TensorboardList is a list of Tensorboards.
//
// +kubebuilder:object:root=true
type TensorboardList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Tensorboard `json:"items"`
}
