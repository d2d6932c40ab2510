package node

import (
	"context"
	"net"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// Pod is a Pod as its program sees it.
type Pod struct {
	*corev1.Pod
	// Dir is an empty folder for the program's files.
	Dir string

	ip        string
	cancel    context.CancelFunc
	mutex     sync.Mutex
	addresses map[int32]string
}

// Address returns where the program must listen in place of a container port.
func (p *Pod) Address(port int32) string {
	if p.ip != process.Loopback {
		return net.JoinHostPort(p.ip, strconv.Itoa(int(port)))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.addresses[port] == "" {
		p.addresses[port] = process.FreeAddress()
	}
	return p.addresses[port]
}

// Ports returns the first container's ports, or 8080 if it declares none.
func (p *Pod) Ports() []int32 {
	var ports []int32
	for _, port := range p.Spec.Containers[0].Ports {
		ports = append(ports, port.ContainerPort)
	}
	if len(ports) == 0 {
		return []int32{8080}
	}
	return ports
}

// Env returns the value of one of the first container's variables.
func (p *Pod) Env(name string) string {
	var value string
	for _, variable := range p.Spec.Containers[0].Env {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}

// status is what a kubelet would report once the program started, or failed to.
func (p *Pod) status(failure error) corev1.PodStatus {
	now := metav1.Now()
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &now, PodIP: p.ip, QOSClass: p.Status.QOSClass}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	if failure != nil {
		status.Phase, ready.Status, ready.Reason = corev1.PodPending, corev1.ConditionFalse, "ContainersNotReady"
		state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: failure.Error()}}
	}
	status.Conditions = []corev1.PodCondition{ready, {Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: now}}
	for _, container := range p.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: failure == nil, State: state})
	}
	return status
}
