package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ActivityProbe finds out whether a running Workspace is in use.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.podExec) && has(self.jupyter)) && (has(self.podExec) || has(self.jupyter))",message="must specify exactly one of 'podExec' or 'jupyter'"
// +kubebuilder:validation:XValidation:rule="self.minProbeIntervalSeconds <= self.probeIntervalSeconds",message="minProbeIntervalSeconds must be less than or equal to probeIntervalSeconds"
type ActivityProbe struct {
	// ProbeIntervalSeconds is the time from the start of a successful probe to the next one.
	// +kubebuilder:default=3600
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	ProbeIntervalSeconds int32 `json:"probeIntervalSeconds,omitempty"`
	// MinProbeIntervalSeconds is the time from the start of a failed probe to the next one.
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	MinProbeIntervalSeconds int32 `json:"minProbeIntervalSeconds,omitempty"`
	// PodExec runs a script in the container.
	PodExec *PodExecProbe `json:"podExec,omitempty"`
	// Jupyter asks a Jupyter server's api/status and api/kernels.
	Jupyter *JupyterProbe `json:"jupyter,omitempty"`
}

// PodExecProbe runs a script in the container.
type PodExecProbe struct {
	// Script starts with a "#!" line. It may write {"has_activity": <bool>} or
	// {"last_activity": "<RFC 3339>"} to the file $OUTPUT_JSON_PATH; writing nothing means active.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Script string `json:"script"`
	// TimeoutSeconds is how long the controller waits for it.
	// +kubebuilder:default=60
	// +kubebuilder:validation:Minimum=1
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
}

// JupyterProbe asks a Jupyter server's api/status and api/kernels, without credentials.
//
// +kubebuilder:validation:XValidation:rule="has(self.lastActivity) && self.lastActivity",message="'lastActivity' must be true"
type JupyterProbe struct {
	// LastActivity must be true.
	LastActivity bool `json:"lastActivity"`
	// PortID is the server's port.
	PortID PortID `json:"portId"`
}

// ActivityRule says what happens to idle Workspaces that match it.
type ActivityRule struct {
	// Config says when.
	Config ActivityConfig `json:"config"`
	// Match says to which. Without it, the rule takes all.
	Match ActivityMatch `json:"match,omitempty,omitzero"`
	// Effect says what.
	Effect ActivityEffect `json:"effect"`
}

// ActivityConfig says when a rule takes effect. Both times must have passed.
type ActivityConfig struct {
	// SecondsSinceActive is how long probes must have found no activity.
	// +kubebuilder:validation:Minimum=16
	SecondsSinceActive int32 `json:"secondsSinceActive"`
	// MinRunningSeconds counts from when the pod became ready.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	MinRunningSeconds int32 `json:"minRunningSeconds,omitempty"`
}

// ActivityMatch picks Workspaces. Each part that is given must hold.
type ActivityMatch struct {
	// MatchNamespace tests the labels of the Workspace's namespace.
	MatchNamespace *LabelMatch `json:"matchNamespace,omitempty"`
	// MatchPodConfig tests the spawner labels of its pod option.
	MatchPodConfig *LabelMatch `json:"matchPodConfig,omitempty"`
}

// LabelMatch tests a set of labels.
type LabelMatch struct {
	// Selector must select them.
	Selector metav1.LabelSelector `json:"selector"`
}

// ActivityEffect is what a rule does.
//
// +kubebuilder:validation:XValidation:rule="has(self.pauseWorkspace)",message="must specify at least one effect"
type ActivityEffect struct {
	// PauseWorkspace pauses the Workspace if true, and exempts it from later rules if false.
	PauseWorkspace *bool `json:"pauseWorkspace,omitempty"`
}
