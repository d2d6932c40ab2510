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

	text lenient.Spec `json:"-"`
}

// NotebookTemplateSpec wraps the pod's spec.
type NotebookTemplateSpec struct {
	// Spec is the pod's spec. Its first container is the server.
	Spec corev1.PodSpec `json:"spec,omitempty,omitzero"`
}

type plainSpec NotebookSpec

// UnmarshalJSON never fails, so that one Notebook cannot spoil a list. See [NotebookSpec.Unreadable].
func (s *NotebookSpec) UnmarshalJSON(data []byte) error {
	s.text = lenient.UnmarshalSpec(data, (*plainSpec)(s), &struct{}{})
	return nil
}

// MarshalJSON gives an unreadable spec back as it came.
func (s NotebookSpec) MarshalJSON() ([]byte, error) { return s.text.Marshal(plainSpec(s)) }

// Unreadable says why the stored spec was not decoded, or is empty if it was.
func (s *NotebookSpec) Unreadable() string { return s.text.Cause }

// TooLarge reports whether the cause is the spec's size.
func (s *NotebookSpec) TooLarge() bool { return s.text.TooLarge() }

// Pack empties the template, and keeps only its text, which takes a fifth of the memory. It is for a cache.
func (s *NotebookSpec) Pack() {
	s.Template = NotebookTemplateSpec{}
	s.text.Pack()
}

// Unpack undoes [NotebookSpec.Pack].
func (s *NotebookSpec) Unpack() { s.text.Unpack(s.UnmarshalJSON) }
