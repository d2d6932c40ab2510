package workload

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

const (
	probePeriod = 5
	// Under Istio the sidecar makes the connection, and a busy pod may starve it for a while.
	probeTimeout, probeFailures = 5, 6
)

// withDefaultProbe adds a TCP readiness probe of the port to the first container, unless the server has a
// probe or the port is zero. The hashes leave the probe out, so it never causes a write or a pending
// restart. It arrives, or goes, when the template is written for another reason.
func (t template) withDefaultProbe(port intstr.IntOrString) template {
	for i, container := range t.desired.Spec.Containers {
		isServer := i == 0
		for _, declared := range container.Ports {
			if declared.ContainerPort == port.IntVal || port.Type == intstr.String && declared.Name == port.StrVal {
				port, isServer = intstr.FromInt32(declared.ContainerPort), true
			}
		}
		if isServer && container.ReadinessProbe != nil {
			return t
		}
	}
	if port.IntVal == 0 || len(t.desired.Spec.Containers) == 0 {
		return t
	}
	t.desired = *t.desired.DeepCopy()
	server := &t.desired.Spec.Containers[0]
	server.ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}},
		PeriodSeconds: probePeriod, TimeoutSeconds: probeTimeout, FailureThreshold: probeFailures,
	}
	metav1.SetMetaDataAnnotation(&t.desired.ObjectMeta, diagnosis.DefaultProbeAnnotation, fmt.Sprintf("%s:%d", server.Name, port.IntVal))
	return t
}

// probesOtherPort reports whether the owner has moved the server to another port than live probes.
func (t template) probesOtherPort(live *corev1.PodTemplateSpec) bool {
	return diagnosis.HasDefaultProbe(live) && diagnosis.HasDefaultProbe(&t.desired) &&
		live.Annotations[diagnosis.DefaultProbeAnnotation] != t.desired.Annotations[diagnosis.DefaultProbeAnnotation]
}

// serverPort is the first container's first port, or zero if that is not a TCP port.
func serverPort(spec corev1.PodSpec) intstr.IntOrString {
	if len(spec.Containers) == 0 || len(spec.Containers[0].Ports) == 0 {
		return intstr.IntOrString{}
	}
	port := spec.Containers[0].Ports[0]
	if port.Protocol != "" && port.Protocol != corev1.ProtocolTCP {
		return intstr.IntOrString{}
	}
	return intstr.FromInt32(port.ContainerPort)
}
