package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

// NotebookStatus is what the controller last saw.
type NotebookStatus struct {
	// Conditions are the pod's and the controller's own.
	Conditions []NotebookCondition `json:"conditions"`
	// ReadyReplicas is 1 while the server is ready and has a route, and otherwise 0.
	ReadyReplicas int32 `json:"readyReplicas"`
	// ContainerState is the state of the server's container.
	ContainerState corev1.ContainerState `json:"containerState"`
}

// NotebookCondition is one aspect of a Notebook's state.
type NotebookCondition struct {
	Type string `json:"type"`
	// Status is True, False or Unknown.
	Status             string      `json:"status"`
	LastProbeTime      metav1.Time `json:"lastProbeTime,omitempty,omitzero"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitempty,omitzero"`
	// Reason is set only if something is amiss, as Kubeflow's web app shows it as a warning.
	Reason string `json:"reason,omitempty"`
	// Message is always set beside a reason, as that web app fails without it.
	Message string `json:"message,omitempty"`
}

// UnmarshalJSON reads a status that does not fit the type as empty, and the controller replaces it.
func (s *NotebookStatus) UnmarshalJSON(data []byte) error {
	type plainStatus NotebookStatus
	lenient.Unmarshal(data, (*plainStatus)(s))
	return nil
}
