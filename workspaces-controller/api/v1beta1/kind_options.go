package v1beta1

import corev1 "k8s.io/api/core/v1"

// Options are what users pick from. One that a Workspace names cannot go, nor its spec change.
type Options struct {
	// ImageConfig offers images.
	ImageConfig ImageOptions `json:"imageConfig"`
	// PodConfig offers sizes and placements.
	PodConfig PodOptions `json:"podConfig"`
}

// ImageOptions offers images.
type ImageOptions struct {
	// Spawner is how the web app shows the list.
	Spawner OptionsSpawner `json:"spawner"`
	// Values are the options.
	// +kubebuilder:validation:MinItems=1
	// +listType=map
	// +listMapKey=id
	Values []ImageOption `json:"values"`
}

// PodOptions offers sizes and placements.
type PodOptions struct {
	// Spawner is how the web app shows the list.
	Spawner OptionsSpawner `json:"spawner"`
	// Values are the options.
	// +kubebuilder:validation:MinItems=1
	// +listType=map
	// +listMapKey=id
	Values []PodOption `json:"values"`
}

// OptionsSpawner is how the web app shows a list of options.
type OptionsSpawner struct {
	// Default is the option that it preselects. A Workspace must still name its own.
	Default OptionID `json:"default"`
}

// Option is what image and pod options have in common.
type Option struct {
	// ID is what a Workspace names.
	ID OptionID `json:"id"`
	// Spawner is how the web app shows the option.
	Spawner OptionSpawner `json:"spawner"`
	// Redirect names a successor. Workspaces show it in their status, and move only when edited.
	Redirect *Redirect `json:"redirect,omitempty"`
}

// OptionSpawner is how the web app shows an option.
type OptionSpawner struct {
	// DisplayName is the option's title.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=128
	DisplayName string `json:"displayName"`
	// Description is shown under the title.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=1024
	Description string `json:"description,omitempty"`
	// Labels are matched by activity and filter rules. They do not go on the pod.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=key
	Labels []OptionLabel `json:"labels,omitempty"`
	// Hidden leaves the option out of the list. It stays usable.
	// +kubebuilder:default=false
	Hidden bool `json:"hidden,omitempty"`
}

// OptionLabel is one label of an option.
type OptionLabel struct {
	// Key is the label's name.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=64
	Key string `json:"key"`
	// Value is the label's value.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Value string `json:"value"`
}

// Redirect names an option's successor.
type Redirect struct {
	// To is the successor's id.
	To OptionID `json:"to"`
	// Message tells users why they should move.
	Message *RedirectMessage `json:"message,omitempty"`
}

// RedirectMessage is shown in the web app.
type RedirectMessage struct {
	// Level is how urgent it looks.
	// +kubebuilder:validation:Enum=Info;Warning;Danger
	Level string `json:"level"`
	// Text is the message.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=1024
	Text string `json:"text"`
}

// ImageOption is one image.
type ImageOption struct {
	Option `json:",inline"`
	// Spec is what the option puts in the pod.
	Spec ImageSpec `json:"spec"`
}

// ImageSpec is what an image option puts in the pod.
type ImageSpec struct {
	// Image is the container's image.
	// +kubebuilder:validation:MinLength=2
	Image string `json:"image"`
	// ImagePullPolicy says when the node pulls it.
	// +kubebuilder:default=IfNotPresent
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// Ports are those of the kind's ports that the image serves.
	// +kubebuilder:validation:MinItems=1
	// +listType=map
	// +listMapKey=id
	Ports []ImagePort `json:"ports"`
}

// ImagePort gives one of the kind's ports its number.
type ImagePort struct {
	// ID is in the kind's podTemplate.ports.
	ID PortID `json:"id"`
	// Port is the number that the image listens on.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
	// DisplayName labels the port's link, in place of the kind's label.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=64
	DisplayName string `json:"displayName,omitempty"`
}

// PodOption is one size and placement.
type PodOption struct {
	Option `json:",inline"`
	// Spec is what the option puts in the pod.
	Spec PodOptionSpec `json:"spec"`
}

// PodOptionSpec is what a pod option puts in the pod.
type PodOptionSpec struct {
	// Affinity is the pod's.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// NodeSelector is the pod's.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are the pod's.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Resources are the container's.
	Resources corev1.ResourceRequirements `json:"resources,omitempty,omitzero"`
}
