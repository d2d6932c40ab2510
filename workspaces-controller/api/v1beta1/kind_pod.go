package v1beta1

import corev1 "k8s.io/api/core/v1"

// KindPodTemplate is the administrator's part of the pod.
type KindPodTemplate struct {
	// PodMetadata goes on every pod of the kind.
	PodMetadata PodMetadata `json:"podMetadata,omitempty,omitzero"`
	// ServiceAccount configures the account that each Workspace gets.
	ServiceAccount ServiceAccount `json:"serviceAccount,omitempty,omitzero"`
	// ActivityProbe finds out whether a Workspace is in use.
	ActivityProbe *ActivityProbe `json:"activityProbe,omitempty"`
	// Probes are the kubelet's checks of the container. They are not templates.
	Probes Probes `json:"probes,omitempty,omitzero"`
	// VolumeMounts says where a Workspace's own volumes go.
	VolumeMounts VolumeMounts `json:"volumeMounts"`
	// Ports lists every port that an image option may serve.
	// +kubebuilder:validation:MinItems=1
	// +listType=map
	// +listMapKey=id
	Ports []Port `json:"ports"`
	// ExtraEnv is the container's whole environment. Each value is a Go template, in which
	// httpPathPrefix "<port id>" gives that port's path, with its final slash.
	// +listType=map
	// +listMapKey=name
	ExtraEnv []corev1.EnvVar `json:"extraEnv,omitempty"`
	// ExtraVolumes are added to the pod.
	// +listType=map
	// +listMapKey=name
	ExtraVolumes []corev1.Volume `json:"extraVolumes,omitempty"`
	// ExtraVolumeMounts are added to the container. One whose volume is absent is left out.
	// +listType=map
	// +listMapKey=mountPath
	ExtraVolumeMounts []corev1.VolumeMount `json:"extraVolumeMounts,omitempty"`
	// SecurityContext is the pod's.
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`
	// ContainerSecurityContext is the container's.
	ContainerSecurityContext *corev1.SecurityContext `json:"containerSecurityContext,omitempty"`
	// Options are what users pick from.
	Options Options `json:"options"`
}

// ServiceAccount configures the account that each Workspace gets.
type ServiceAccount struct {
	// ClusterRoles are granted to it within the Workspace's namespace. They need not exist.
	// +listType=map
	// +listMapKey=name
	ClusterRoles []ClusterRole `json:"clusterRoles,omitempty"`
}

// ClusterRole refers to a ClusterRole.
type ClusterRole struct {
	// Name is the ClusterRole's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([^./%][^/%]*|\.[^./%][^/%]*|\.[^/%][^/%]+)$`
	Name string `json:"name"`
}

// Probes are the kubelet's checks of the container.
type Probes struct {
	// StartupProbe holds the other two back until it passes.
	StartupProbe *corev1.Probe `json:"startupProbe,omitempty"`
	// LivenessProbe restarts the container when it fails.
	LivenessProbe *corev1.Probe `json:"livenessProbe,omitempty"`
	// ReadinessProbe decides whether the Workspace is Running.
	ReadinessProbe *corev1.Probe `json:"readinessProbe,omitempty"`
}

// VolumeMounts says where a Workspace's own volumes go.
type VolumeMounts struct {
	// Home is the path of the home volume. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="mount path of 'home' is immutable"
	Home MountPath `json:"home"`
}

// Port is served at /workspace/connect/<namespace>/<name>/<id>/ by each image option that lists it.
type Port struct {
	// ID names the port.
	ID PortID `json:"id"`
	// Protocol is what the port speaks.
	// +kubebuilder:validation:Enum=HTTP
	Protocol string `json:"protocol"`
	// DefaultDisplayName labels the port's link, unless the image option has its own label.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=64
	DefaultDisplayName string `json:"defaultDisplayName"`
	// HTTPProxy says how the gateway changes a request.
	HTTPProxy HTTPProxy `json:"httpProxy,omitempty,omitzero"`
}

// HTTPProxy says how the gateway changes a request.
type HTTPProxy struct {
	// RemovePathPrefix replaces the port's path with "/", for a server that has no base URL.
	// +kubebuilder:default=false
	RemovePathPrefix bool `json:"removePathPrefix,omitempty"`
	// RequestHeaders changes headers. Host and the user's identity cannot be changed.
	RequestHeaders RequestHeaders `json:"requestHeaders,omitempty,omitzero"`
}

// RequestHeaders changes a request's headers. Values are templates, like those of extraEnv.
type RequestHeaders struct {
	// Set overwrites headers.
	Set map[string]string `json:"set,omitempty"`
	// Add appends values to headers.
	Add map[string]string `json:"add,omitempty"`
	// Remove deletes headers.
	Remove []string `json:"remove,omitempty"`
}
