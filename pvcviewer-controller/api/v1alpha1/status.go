package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

// PVCViewerStatus is what the controller last saw.
type PVCViewerStatus struct {
	// Conditions are the Deployment's, followed by the controller's own, one of each type.
	Conditions []PVCViewerCondition `json:"conditions,omitempty"`
	// Ready is true while a pod is ready and, with networking, a route serves it.
	// +kubebuilder:default=false
	Ready bool `json:"ready"`
	// URL is the viewer's path on the gateway, if it has one.
	URL string `json:"url,omitempty"`
}

// PVCViewerCondition is one aspect of a PVCViewer's state.
type PVCViewerCondition struct {
	Type string `json:"type"`
	// Status is True, False or Unknown.
	Status             string      `json:"status"`
	LastUpdateTime     metav1.Time `json:"lastUpdateTime,omitempty,omitzero"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitempty,omitzero"`
	Reason             string      `json:"reason,omitempty"`
	Message            string      `json:"message,omitempty"`
}

// UnmarshalJSON reads a status that does not fit the type as empty, and the controller replaces it.
func (s *PVCViewerStatus) UnmarshalJSON(data []byte) error {
	type plainStatus PVCViewerStatus
	lenient.Unmarshal(data, (*plainStatus)(s))
	return nil
}
