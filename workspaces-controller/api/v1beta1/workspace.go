package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

// Workspace is an interactive server that runs in one pod, made from a WorkspaceKind.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ws
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".status.state"
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=".spec.kind"
// +kubebuilder:printcolumn:name="Pending Restart",type=boolean,JSONPath=".status.pendingRestart"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.stateMessage",priority=1
type Workspace struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkspaceSpec   `json:"spec,omitempty"`
	Status WorkspaceStatus `json:"status,omitempty,omitzero"`
}

// WorkspaceList is a list of Workspaces.
//
// +kubebuilder:object:root=true
type WorkspaceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Workspace `json:"items"`
}

// WorkspaceSpec is what the Workspace's owner asks for.
type WorkspaceSpec struct {
	// Paused stops the pod and keeps everything else. An activity rule may set it; nothing unsets it.
	// +optional
	// +kubebuilder:default=false
	Paused bool `json:"paused"`
	// DisplayName is shown in the web app.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	DisplayName string `json:"displayName,omitempty"`
	// Kind is the name of the WorkspaceKind. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="Workspace 'kind' is immutable"
	Kind ObjectName `json:"kind"`
	// PodTemplate is the owner's part of the pod. Changing it restarts the pod.
	PodTemplate WorkspacePodTemplate `json:"podTemplate"`

	text lenient.Spec `json:"-"`
}

type plainWorkspaceSpec WorkspaceSpec

// UnmarshalJSON leaves out the pod's metadata and volumes if the spec is too large. See [WorkspaceSpec.Unreadable].
func (s *WorkspaceSpec) UnmarshalJSON(data []byte) error {
	var rest struct {
		Paused      bool       `json:"paused"`
		Kind        ObjectName `json:"kind"`
		PodTemplate struct {
			Options ChosenOptions `json:"options"`
		} `json:"podTemplate"`
	}
	s.text = lenient.UnmarshalSpec(data, (*plainWorkspaceSpec)(s), &rest)
	if s.text.TooLarge() {
		s.Paused, s.Kind, s.PodTemplate.Options = rest.Paused, rest.Kind, rest.PodTemplate.Options
	}
	return nil
}

// MarshalJSON gives an unreadable spec back as it came.
func (s WorkspaceSpec) MarshalJSON() ([]byte, error) { return s.text.Marshal(plainWorkspaceSpec(s)) }

// Unreadable says why the stored spec was not decoded in full, or is empty if it was.
func (s *WorkspaceSpec) Unreadable() string { return s.text.Cause }

// DropText frees the text that the spec was decoded from. An unreadable spec is then written only in part, so
// use a patch.
func (s *WorkspaceSpec) DropText() { s.text.DropText() }

// WorkspacePodTemplate is the owner's part of the pod.
type WorkspacePodTemplate struct {
	// PodMetadata is laid over the kind's.
	PodMetadata PodMetadata `json:"podMetadata,omitempty,omitzero"`
	// Volumes are existing objects in the Workspace's namespace to mount.
	Volumes Volumes `json:"volumes"`
	// Options picks among the kind's options.
	Options ChosenOptions `json:"options"`
}

// Volumes are existing objects to mount.
type Volumes struct {
	// Home is a PersistentVolumeClaim to mount at the kind's home path.
	Home ObjectName `json:"home,omitempty"`
	// Data lists more PersistentVolumeClaims.
	// +listType=map
	// +listMapKey=mountPath
	Data []DataVolume `json:"data,omitempty"`
	// Secrets are mounted as directories.
	// +listType=map
	// +listMapKey=mountPath
	Secrets []SecretVolume `json:"secrets,omitempty"`
}

// DataVolume mounts a PersistentVolumeClaim.
type DataVolume struct {
	// PVCName is the claim's name.
	PVCName ObjectName `json:"pvcName"`
	// MountPath is where the volume appears.
	MountPath MountPath `json:"mountPath"`
	// ReadOnly forbids writing to the volume.
	// +kubebuilder:default=false
	ReadOnly bool `json:"readOnly,omitempty"`
}

// SecretVolume mounts a Secret, with a file for each key.
type SecretVolume struct {
	// SecretName is the Secret's name.
	SecretName ObjectName `json:"secretName"`
	// MountPath is where the directory appears.
	MountPath MountPath `json:"mountPath"`
	// DefaultMode is the files' permission bits. 420 is 0644.
	// +kubebuilder:default=420
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=511
	DefaultMode *int32 `json:"defaultMode,omitempty"`
}

// ChosenOptions names one of each of the kind's options. A redirect never changes them.
type ChosenOptions struct {
	// ImageConfig is the id of the image option.
	ImageConfig OptionID `json:"imageConfig"`
	// PodConfig is the id of the pod option.
	PodConfig OptionID `json:"podConfig"`
}
