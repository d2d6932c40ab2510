package v1

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

// StopAnnotation stops a Notebook while it is present, whatever its value.
const StopAnnotation = "kubeflow-resource-stopped"

// NotebookSpec is what the Notebook's owner asks for.
type NotebookSpec struct {
	// Template describes the pod. Its labels and annotations come from the Notebook's own.
	Template NotebookTemplateSpec `json:"template,omitempty"`

	unreadable lenient.Unreadable `json:"-"`
}

// NotebookTemplateSpec wraps the pod's spec.
type NotebookTemplateSpec struct {
	// Spec is the pod's spec. Its first container is the server.
	Spec corev1.PodSpec `json:"spec,omitempty,omitzero"`
}

type plainSpec NotebookSpec

// UnmarshalJSON never fails, so that one Notebook cannot spoil a list. See [NotebookSpec.Unreadable].
func (s *NotebookSpec) UnmarshalJSON(data []byte) error {
	s.unreadable = lenient.Unmarshal(data, (*plainSpec)(s))
	return nil
}

// MarshalJSON gives an unreadable spec back as it came.
func (s NotebookSpec) MarshalJSON() ([]byte, error) { return s.unreadable.Marshal(plainSpec(s)) }

// Unreadable says why the stored spec does not fit this type, or is empty if it does.
func (s *NotebookSpec) Unreadable() string { return s.unreadable.Cause }
