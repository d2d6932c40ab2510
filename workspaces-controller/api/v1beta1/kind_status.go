package v1beta1

// WorkspaceKindStatus tells how the kind is used.
type WorkspaceKindStatus struct {
	// Workspaces counts those that name the kind, paused and terminating ones included.
	// +kubebuilder:default=0
	Workspaces int32 `json:"workspaces"`
	// PodTemplateOptions splits that count by option.
	PodTemplateOptions OptionsUsage `json:"podTemplateOptions"`
	// SpawnerIcon is empty for a URL.
	SpawnerIcon AssetStatus `json:"spawnerIcon"`
	// SpawnerLogo is empty for a URL.
	SpawnerLogo AssetStatus `json:"spawnerLogo"`
}

// OptionsUsage counts the Workspaces of each option, in the spec's order.
type OptionsUsage struct {
	// ImageConfig has an entry for each image option.
	// +listType=map
	// +listMapKey=id
	ImageConfig []OptionUsage `json:"imageConfig"`
	// PodConfig has an entry for each pod option.
	// +listType=map
	// +listMapKey=id
	PodConfig []OptionUsage `json:"podConfig"`
}

// OptionUsage counts the Workspaces of one option.
type OptionUsage struct {
	// ID is the option's.
	ID OptionID `json:"id"`
	// Workspaces counts those that name it. Redirects are not followed.
	Workspaces int32 `json:"workspaces"`
}

// AssetStatus describes a picture in a ConfigMap.
type AssetStatus struct {
	// SHA256 is the digest of its bytes, in hex.
	SHA256 string `json:"sha256,omitempty"`
	// ConfigMap is present if it could not be read.
	ConfigMap *AssetError `json:"configMap,omitempty"`
}

// AssetError says why a picture could not be read.
type AssetError struct {
	// ErrorType is NotFound for a ConfigMap that lacks the image-source label too.
	// +kubebuilder:validation:Enum=NotFound;KeyNotFound;Other
	ErrorType string `json:"errorType,omitempty"`
	// ErrorMessage explains it to people.
	ErrorMessage string `json:"errorMessage,omitempty"`
}
