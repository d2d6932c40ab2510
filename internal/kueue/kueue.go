// Package kueue holds all that the controllers know about Kueue. Kueue records the queue and the size of
// a StatefulSet's pod in a Workload when the StatefulSet starts, and does not follow later edits.
package kueue

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// QueueLabel names the queue of a StatefulSet or pod. The StatefulSet's wins.
	QueueLabel    = "kueue.x-k8s.io/queue-name"
	priorityLabel = "kueue.x-k8s.io/priority-class"
	// A Workload has the UID of its StatefulSet in this label, or that of a pod that is queued alone.
	jobUIDLabel = "kueue.x-k8s.io/job-uid"
	// Kueue puts this on the pod template of each StatefulSet that it manages, even one without a queue.
	managedAnnotation = "kueue.x-k8s.io/pod-suspending-parent"
	admissionGate     = "kueue.x-k8s.io/admission"
	validatingWebhook = "vstatefulset.kb.io"
)

var workloadKind = schema.GroupKind{Group: "kueue.x-k8s.io", Kind: "Workload"}

// Labels returns those of the labels that Kueue reads from a StatefulSet.
func Labels(all map[string]string) map[string]string {
	read := maps.Clone(all)
	maps.DeleteFunc(read, func(key, _ string) bool { return key != QueueLabel && key != priorityLabel })
	return read
}

// Manages reports whether the StatefulSet is under a queue.
func Manages(server *appsv1.StatefulSet) bool {
	return server.Labels[QueueLabel] != "" || server.Spec.Template.Annotations[managedAnnotation] != ""
}

// Refused reports whether the error is from Kueue's webhook. In a namespace with a default queue, that
// also refuses updates of StatefulSets that Kueue does not manage yet.
func Refused(err error) bool { return err != nil && strings.Contains(err.Error(), validatingWebhook) }

// Holds reports whether the pod waits for Kueue to admit it.
func Holds(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: admissionGate})
}

// SameAdmission reports whether a Workload that was made for one pod is also right for the other.
func SameAdmission(a, b *corev1.PodSpec) bool {
	return equality.Semantic.DeepEqual(admitted(a), admitted(b))
}

// admitted returns the fields that Kueue makes immutable, and those that it counts but lets change, such as limits.
func admitted(spec *corev1.PodSpec) corev1.PodSpec {
	return corev1.PodSpec{
		InitContainers: admittedContainers(spec.InitContainers), Containers: admittedContainers(spec.Containers),
		Resources: spec.Resources, ResourceClaims: spec.ResourceClaims, Overhead: spec.Overhead, RuntimeClassName: spec.RuntimeClassName,
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations, TopologySpreadConstraints: spec.TopologySpreadConstraints,
		Priority: spec.Priority, PriorityClassName: spec.PriorityClassName,
	}
}

func admittedContainers(containers []corev1.Container) (parts []corev1.Container) {
	for _, container := range containers {
		ports := slices.Clone(container.Ports)
		for i := range ports {
			if ports[i].Protocol == "" {
				ports[i].Protocol = corev1.ProtocolTCP
			}
		}
		parts = append(parts, corev1.Container{Resources: container.Resources, RestartPolicy: container.RestartPolicy, Ports: ports})
	}
	return parts
}

// WhyWaiting returns Kueue's own words for why it holds the StatefulSet's pod, or none if it has yet to say.
func WhyWaiting(ctx context.Context, server client.Reader, kinds meta.RESTMapper, set *appsv1.StatefulSet, pod *corev1.Pod) (string, error) {
	mapping, err := kinds.RESTMapping(workloadKind)
	if err != nil {
		return "", fmt.Errorf("find Kueue's Workloads: %w", err)
	}
	job := pod.UID
	if pod.Annotations[managedAnnotation] != "" {
		job = set.UID
	}
	var found unstructured.UnstructuredList
	found.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := server.List(ctx, &found, client.InNamespace(pod.Namespace), client.MatchingLabels{jobUIDLabel: string(job)}, client.Limit(1)); err != nil {
		return "", fmt.Errorf("list Kueue's Workloads: %w", err)
	}
	if len(found.Items) == 0 {
		return "", nil
	}
	var workload struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Items[0].Object, &workload); err != nil {
		return "", fmt.Errorf("read Workload %s: %w", found.Items[0].GetName(), err)
	}
	var causes []string
	if evicted := meta.FindStatusCondition(workload.Status.Conditions, "Evicted"); evicted != nil && evicted.Status == metav1.ConditionTrue {
		causes = append(causes, evicted.Message)
	}
	if reserved := meta.FindStatusCondition(workload.Status.Conditions, "QuotaReserved"); reserved != nil && reserved.Status == metav1.ConditionFalse {
		causes = append(causes, reserved.Message)
	}
	return strings.Join(slices.Compact(causes), "; "), nil
}
