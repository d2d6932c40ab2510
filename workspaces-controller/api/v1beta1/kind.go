package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

// WorkspaceKind is an administrator's template for Workspaces, with the options that users pick from.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=wsk
// +kubebuilder:printcolumn:name="Workspaces",type=integer,JSONPath=".status.workspaces"
// +kubebuilder:printcolumn:name="Deprecated",type=boolean,JSONPath=".spec.spawner.deprecated"
// +kubebuilder:printcolumn:name="Hidden",type=boolean,JSONPath=".spec.spawner.hidden"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type WorkspaceKind struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkspaceKindSpec   `json:"spec,omitempty"`
	Status WorkspaceKindStatus `json:"status,omitempty,omitzero"`
}

// WorkspaceKindList is a list of WorkspaceKinds.
//
// +kubebuilder:object:root=true
type WorkspaceKindList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkspaceKind `json:"items"`
}

// WorkspaceKindSpec is what the administrator offers.
type WorkspaceKindSpec struct {
	// Spawner is how the web app shows the kind.
	Spawner KindSpawner `json:"spawner"`
	// PodTemplate shapes each Workspace's pod and route. A running pod gets a change at its next start.
	PodTemplate KindPodTemplate `json:"podTemplate"`
	// ActivityRules say when to pause an idle Workspace. The first that matches decides.
	// +listType=atomic
	ActivityRules []ActivityRule `json:"activityRules,omitempty"`
	// FilterRules hide or deny the kind and its options. In each scope, the first that matches decides.
	// +listType=atomic
	FilterRules []FilterRule `json:"filterRules,omitempty"`

	unreadable lenient.Unreadable `json:"-"`
}

type plainKindSpec WorkspaceKindSpec

// UnmarshalJSON never fails, so that one kind cannot spoil a list. See [WorkspaceKindSpec.Unreadable].
func (s *WorkspaceKindSpec) UnmarshalJSON(data []byte) error {
	s.unreadable = lenient.Unmarshal(data, (*plainKindSpec)(s))
	return nil
}

// MarshalJSON gives an unreadable spec back as it came.
func (s WorkspaceKindSpec) MarshalJSON() ([]byte, error) {
	return s.unreadable.Marshal(plainKindSpec(s))
}

// Unreadable says why the stored spec does not fit this type, or is empty if it does.
func (s *WorkspaceKindSpec) Unreadable() string { return s.unreadable.Cause }

// KindSpawner is how the web app shows a kind.
type KindSpawner struct {
	// DisplayName is the kind's title.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=128
	DisplayName string `json:"displayName"`
	// Description is shown under the title.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=4096
	Description string `json:"description"`
	// Hidden leaves the kind out of the list. It stays usable.
	// +kubebuilder:default=false
	Hidden bool `json:"hidden,omitempty"`
	// Deprecated marks the kind as on its way out. It stays usable.
	// +kubebuilder:default=false
	Deprecated bool `json:"deprecated,omitempty"`
	// DeprecationMessage tells users what to do about that.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=256
	DeprecationMessage string `json:"deprecationMessage,omitempty"`
	// Icon is the small picture in lists.
	Icon Asset `json:"icon"`
	// Logo is the large picture on the kind's card.
	Logo Asset `json:"logo"`
}

// Asset is a picture.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.url) && has(self.configMap)) && (has(self.url) || has(self.configMap))",message="must specify exactly one of 'url' or 'configMap'"
type Asset struct {
	// URL is where the browser fetches it.
	URL *string `json:"url,omitempty"`
	// ConfigMap holds it, and needs the label notebooks.kubeflow.org/image-source: "true".
	ConfigMap *AssetConfigMap `json:"configMap,omitempty"`
}

// AssetConfigMap is one key of a ConfigMap.
type AssetConfigMap struct {
	// Name is the ConfigMap's name.
	Name ObjectName `json:"name"`
	// Namespace is the ConfigMap's namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Key is in data or binaryData.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
	// MediaType is the picture's format.
	// +kubebuilder:validation:Enum="image/svg+xml"
	MediaType string `json:"mediaType"`
}
