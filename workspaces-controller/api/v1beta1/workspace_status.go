package v1beta1

// WorkspaceStatus is what the controller last saw. Times are Unix milliseconds, and 0 is none.
type WorkspaceStatus struct {
	// Activity is what the activity probe found in the latest pod.
	Activity Activity `json:"activity"`
	// LastRunningTime is when the latest pod was first seen ready.
	// +kubebuilder:default=0
	LastRunningTime int64 `json:"lastRunningTime"`
	// PauseTime is when spec.paused was first seen true.
	// +kubebuilder:default=0
	PauseTime int64 `json:"pauseTime"`
	// PendingRestart says that a chosen option has a redirect, or that a change to the kind waits
	// for the pod's next start.
	// +kubebuilder:default=false
	PendingRestart bool `json:"pendingRestart"`
	// PodTemplateOptions tells where the chosen options' redirects lead.
	PodTemplateOptions OptionsStatus `json:"podTemplateOptions"`
	// PodTemplatePod describes the live pod.
	PodTemplatePod PodStatus `json:"podTemplatePod"`
	// State sums the Workspace up in a word.
	// +kubebuilder:default=Unknown
	State State `json:"state"`
	// StateMessage explains the state to people, with any trouble in the route or another child.
	// +kubebuilder:default=""
	StateMessage string `json:"stateMessage"`
}

// State sums a Workspace up in a word.
//
// +kubebuilder:validation:Enum=Running;Terminating;Paused;Pending;Error;Unknown
type State string

// The states of a Workspace.
const (
	StateRunning     State = "Running"
	StateTerminating State = "Terminating"
	StatePaused      State = "Paused"
	StatePending     State = "Pending"
	StateError       State = "Error"
	StateUnknown     State = "Unknown"
)

// Activity is what the activity probe found.
type Activity struct {
	// LastActivity is when the Workspace was last in use.
	// +kubebuilder:default=0
	LastActivity int64 `json:"lastActivity"`
	// LastUpdate is when a probe last succeeded.
	// +kubebuilder:default=0
	LastUpdate int64 `json:"lastUpdate"`
	// LastProbe is the latest attempt.
	LastProbe *LastProbe `json:"lastProbe,omitempty"`
	// Rules tells when the kind's activity rules take effect.
	Rules *RulesStatus `json:"rules,omitempty"`
}

// LastProbe is one attempt to learn of activity.
type LastProbe struct {
	// StartTime is when it began.
	StartTime int64 `json:"startTime"`
	// EndTime is when it ended.
	EndTime int64 `json:"endTime"`
	// Result says how it ended.
	Result ProbeResult `json:"result"`
	// Message explains the result to people.
	// +kubebuilder:default=""
	Message string `json:"message"`
}

// ProbeResult says how a probe ended.
//
// +kubebuilder:validation:Enum=Success;Failure;Timeout
type ProbeResult string

// The results of a probe.
const (
	ProbeSuccess ProbeResult = "Success"
	ProbeFailure ProbeResult = "Failure"
	ProbeTimeout ProbeResult = "Timeout"
)

// RulesStatus has an entry for each effect that applies to the Workspace.
type RulesStatus struct {
	// PauseWorkspace is present if a rule pauses the Workspace when it is idle.
	PauseWorkspace *RuleStatus `json:"pauseWorkspace,omitempty"`
}

// RuleStatus tells when a rule takes effect.
type RuleStatus struct {
	// EligibleAfter is the time from which a successful probe that finds no newer activity triggers it.
	// +kubebuilder:default=0
	EligibleAfter int64 `json:"eligibleAfter"`
}

// OptionsStatus tells where the chosen options' redirects lead.
type OptionsStatus struct {
	// ImageConfig is about the image option.
	ImageConfig OptionStatus `json:"imageConfig"`
	// PodConfig is about the pod option.
	PodConfig OptionStatus `json:"podConfig"`
}

// OptionStatus tells where one option's redirects lead.
type OptionStatus struct {
	// Desired is the end of the redirects, or the chosen option if it has none.
	Desired OptionID `json:"desired,omitempty"`
	// RedirectChain lists the redirects in order.
	RedirectChain []RedirectStep `json:"redirectChain,omitempty"`
}

// RedirectStep is one redirect.
type RedirectStep struct {
	// Source is the option that has the redirect.
	Source OptionID `json:"source"`
	// Target is its successor.
	Target OptionID `json:"target"`
}

// PodStatus describes the live pod. Without one, only the ServiceAccount is set.
type PodStatus struct {
	// Name is the pod's name.
	Name string `json:"name"`
	// NodeName is the node that it is scheduled on.
	NodeName string `json:"nodeName"`
	// Containers includes injected ones.
	Containers []ContainerName `json:"containers,omitempty"`
	// InitContainers includes injected ones.
	InitContainers []ContainerName `json:"initContainers,omitempty"`
	// ServiceAccountName is the Workspace's own ServiceAccount.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// ContainerName names one of the pod's containers.
type ContainerName struct {
	// Name is the container's name.
	Name string `json:"name"`
}
