package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Model gives a URL to the Services that serve one model.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=.status.url
type Model struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ModelSpec   `json:"spec"`
	Status ModelStatus `json:"status,omitempty"`
}

// ModelSpec names Services in the Model's namespace, each with port 80.
type ModelSpec struct {
	// Predictor gets the requests that the canary does not.
	Predictor string `json:"predictor"`
	// Canary gets CanaryPercent of the requests.
	Canary string `json:"canary,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	CanaryPercent int32 `json:"canaryPercent,omitempty"`
}

// ModelStatus says whether and where the model answers.
//
// +kubebuilder:object:generate=true
type ModelStatus struct {
	// URL is set while the routes are ready.
	URL string `json:"url,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ModelList is a list of Models.
//
// +kubebuilder:object:root=true
type ModelList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Model `json:"items"`
}

func addModelToScheme(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "serving.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Model{}, &ModelList{})
	metav1.AddToGroupVersion(scheme, version)
}
