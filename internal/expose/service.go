package expose

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
)

// notReadyAnnotation says that we set publishNotReadyAddresses, and so may clear it.
const notReadyAnnotation = "routing.kubeflow.org/publish-not-ready"

// Service describes a ClusterIP Service.
type Service struct {
	// Name is the preferred name.
	Name     string
	Labels   map[string]string
	Selector map[string]string
	Ports    []corev1.ServicePort
	// DefaultProbe says that the pod's readiness probe is the controller's, and is only about the first port.
	DefaultProbe bool
	// Probes are let through the Service's waypoint, if it has one. Their Service is filled in.
	Probes []ambient.Probe

	// workloadSelector is set if the usual name is the owner's workload's. Kubeflow's Service is known by it.
	workloadSelector map[string]string
	lacksWorkload    bool
}

// HTTPPort returns a port named "http-<suffix>", which tells Istio its protocol, or "http" if the
// suffix is empty or would make the name invalid.
func HTTPPort(suffix string, port int32, target intstr.IntOrString) corev1.ServicePort {
	name := "http-" + suffix
	if len(validation.IsDNS1123Label(name)) > 0 {
		name = "http"
	}
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: target}
}

// IsHTTPPort returns a test for the name and number that [HTTPPort] gives.
func IsHTTPPort(suffix string, port int32) func(corev1.ServicePort) bool {
	return func(found corev1.ServicePort) bool {
		return found.Port == port && found.Name == HTTPPort(suffix, port, found.TargetPort).Name
	}
}

func (s Service) build() *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: s.Selector, Ports: s.Ports},
	}
	meta := metav1.ObjectMeta{Labels: s.Labels}
	// The other ports must keep working while nothing listens on the first.
	if s.DefaultProbe && len(s.Ports) > 1 {
		service.Spec.PublishNotReadyAddresses = true
		meta.Annotations = map[string]string{notReadyAnnotation: "true"}
	}
	routing.CopyMetadata(&meta, service)
	return service
}

func copyService(desired, target *corev1.Service) bool {
	publishes := target.Spec.PublishNotReadyAddresses
	if desired.Spec.PublishNotReadyAddresses || metav1.HasAnnotation(target.ObjectMeta, notReadyAnnotation) {
		target.Spec.PublishNotReadyAddresses = desired.Spec.PublishNotReadyAddresses
	}
	changed := routing.CopyMetadata(desired, target) || publishes != target.Spec.PublishNotReadyAddresses
	if target.Spec.Type == desired.Spec.Type && maps.Equal(target.Spec.Selector, desired.Spec.Selector) &&
		equality.Semantic.DeepEqual(target.Spec.Ports, desired.Spec.Ports) {
		return changed
	}
	spec := desired.Spec.DeepCopy()
	target.Spec.Type, target.Spec.Selector, target.Spec.Ports, target.Spec.ExternalName = spec.Type, spec.Selector, spec.Ports, ""
	return true
}
