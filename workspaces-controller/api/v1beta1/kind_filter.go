package v1beta1

// FilterRule hides or denies a kind or its options.
type FilterRule struct {
	// Scope is what the rule hides or denies.
	Scope FilterScope `json:"scope"`
	// Match lists tests that must all hold.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	Match []FilterMatch `json:"match"`
	// Effect is what then happens.
	Effect FilterEffect `json:"effect"`
}

// FilterScope is what a filter rule hides or denies.
//
// +kubebuilder:validation:Enum=WORKSPACE_KIND;POD_CONFIG;IMAGE_CONFIG
type FilterScope string

// The scopes of a filter rule.
const (
	ScopeKind        FilterScope = "WORKSPACE_KIND"
	ScopePodConfig   FilterScope = "POD_CONFIG"
	ScopeImageConfig FilterScope = "IMAGE_CONFIG"
)

// FilterMatch is one test.
//
// +kubebuilder:validation:XValidation:rule="(has(self.matchNamespace) ? 1 : 0) + (has(self.matchImageConfig) ? 1 : 0) + (has(self.matchPodConfig) ? 1 : 0) == 1",message="must specify exactly one of 'matchNamespace', 'matchImageConfig', or 'matchPodConfig'"
type FilterMatch struct {
	// MatchNamespace tests the labels of the Workspace's namespace.
	MatchNamespace *LabelMatch `json:"matchNamespace,omitempty"`
	// MatchImageConfig tests the spawner labels of the image option.
	MatchImageConfig *LabelMatch `json:"matchImageConfig,omitempty"`
	// MatchPodConfig tests the spawner labels of the pod option.
	MatchPodConfig *LabelMatch `json:"matchPodConfig,omitempty"`
}

// FilterEffect is what a filter rule does. At least one flag must be true.
//
// +kubebuilder:validation:XValidation:rule="has(self.ui) || has(self.api)",message="must specify at least one of 'ui' or 'api'"
type FilterEffect struct {
	// UI is a hint to the web app.
	UI *UIEffect `json:"ui,omitempty"`
	// API changes the web backend's answers, and what admission accepts.
	API *APIEffect `json:"api,omitempty"`
}

// UIEffect is a hint to the web app.
type UIEffect struct {
	// Hide leaves the item out of the list.
	Hide bool `json:"hide"`
}

// APIEffect changes the web backend's answers, and what admission accepts.
//
// +kubebuilder:validation:XValidation:rule="!has(self.denyMessage) || (has(self.deny) && self.deny)",message="'denyMessage' may only be set when 'deny' is true"
type APIEffect struct {
	// Hide leaves the item out of the backend's answers.
	Hide bool `json:"hide,omitempty"`
	// Deny refuses a Workspace that newly chooses the item.
	Deny bool `json:"deny,omitempty"`
	// DenyMessage tells the user why.
	DenyMessage *DenyMessage `json:"denyMessage,omitempty"`
}

// DenyMessage tells a user why a choice is refused.
type DenyMessage struct {
	// Text is the message.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=1024
	Text string `json:"text"`
}
