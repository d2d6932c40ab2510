package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

// TensorboardStatus is what the controller last saw.
type TensorboardStatus struct {
	// Conditions are the states that hold now: whatever is amiss, and last the Deployment's state.
	Conditions []TensorboardCondition `json:"conditions"`
	// ReadyReplicas counts the ready pods.
	ReadyReplicas int32 `json:"readyReplicas"`
}

// TensorboardCondition is one state of a Tensorboard.
type TensorboardCondition struct {
	// DeploymentState is Available, Progressing or ReplicaFailure for the Deployment, RoutePending or
	// RouteRefused for the route, or the reason of a Warning event.
	DeploymentState string `json:"deploymentState"`
	// LastProbeTime is when the state was first seen.
	LastProbeTime metav1.Time `json:"lastProbeTime,omitempty,omitzero"`
	// Message explains the state.
	Message string `json:"message,omitempty"`
}

// UnmarshalJSON reads a status that does not fit the type as empty, and the controller replaces it.
func (s *TensorboardStatus) UnmarshalJSON(data []byte) error {
	type plainStatus TensorboardStatus
	lenient.Unmarshal(data, (*plainStatus)(s))
	return nil
}
