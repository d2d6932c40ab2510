package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

// PVCViewerSpec is what the PVCViewer's owner asks for.
type PVCViewerSpec struct {
	// PVC names the claim to browse, in the same namespace.
	PVC string `json:"pvc"`
	// PodSpec must have a volume for that claim. An empty one is filled in at admission.
	PodSpec corev1.PodSpec `json:"podSpec,omitempty,omitzero"`
	// Networking gives the viewer a Service and a route, unless all its fields are empty.
	Networking Networking `json:"networking,omitempty,omitzero"`
	// RWOScheduling prefers the node that holds the claim, if that is ReadWriteOnce.
	// +kubebuilder:default=false
	RWOScheduling bool `json:"rwoScheduling"`

	text lenient.Spec `json:"-"`
}

// Networking says how the viewer is reached.
type Networking struct {
	// TargetPort is the number or name of the pod's port.
	TargetPort intstr.IntOrString `json:"targetPort,omitempty,omitzero"`
	// BasePrefix starts the viewer's path, which goes on with the namespace and the name.
	BasePrefix string `json:"basePrefix,omitempty"`
	// Rewrite replaces that path before a request is forwarded.
	Rewrite string `json:"rewrite,omitempty"`
	// Timeout bounds a request, as in 30s.
	Timeout string `json:"timeout,omitempty"`
}

type plainSpec PVCViewerSpec

// UnmarshalJSON never fails, so that one PVCViewer cannot spoil a list. See [PVCViewerSpec.Unreadable].
func (s *PVCViewerSpec) UnmarshalJSON(data []byte) error {
	var rest struct {
		Networking Networking `json:"networking"`
	}
	s.text = lenient.UnmarshalSpec(data, (*plainSpec)(s), &rest)
	if s.text.TooLarge() {
		s.Networking = rest.Networking
	}
	return nil
}

// MarshalJSON gives an unreadable spec back as it came.
func (s PVCViewerSpec) MarshalJSON() ([]byte, error) { return s.text.Marshal(plainSpec(s)) }

// Unreadable says why the stored spec was not decoded, or is empty if it was. A spec that is
// only too large still has its networking.
func (s *PVCViewerSpec) Unreadable() string { return s.text.Cause }

// Pack empties the pod spec, and keeps only its text, which takes less memory. It is for a cache.
func (s *PVCViewerSpec) Pack() {
	s.PodSpec = corev1.PodSpec{}
	s.text.Pack()
}

// Unpack undoes [PVCViewerSpec.Pack].
func (s *PVCViewerSpec) Unpack() { s.text.Unpack(s.UnmarshalJSON) }
