package workload

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Server is the wish for a StatefulSet of one pod.
type Server struct {
	// Name is the preferred name.
	Name string
	// Labels are always kept on the StatefulSet.
	Labels map[string]string
	// OwnerLabels reach it only at creation or while it is stopped: Kueue rewrites the pod template
	// of a StatefulSet that gains a queue label.
	OwnerLabels map[string]string
	Selector    map[string]string
	Template    corev1.PodTemplateSpec
	// Inputs is the part of the owner's spec that shapes the pod. Only a change to it restarts one.
	Inputs  any
	Stopped bool
}

func (server Server) initial(wanted template) *appsv1.StatefulSet {
	initial := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: server.Name},
		Spec:       appsv1.StatefulSetSpec{Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(server.Selector)}},
	}
	server.copy(wanted, initial, true, true)
	return initial
}

func (server Server) copy(wanted template, target *appsv1.StatefulSet, replaceable, withOwnerLabels bool) bool {
	changed := dropTrackingLabels(&target.ObjectMeta)
	stopped := replicas(target) == 0
	if stopped && withOwnerLabels {
		changed = routing.CopyMetadata(&metav1.ObjectMeta{Labels: labels.Merge(server.OwnerLabels, server.Labels)}, target) || changed
	} else if merged := labels.Merge(target.Labels, server.Labels); !maps.Equal(merged, target.Labels) {
		target.Labels, changed = merged, true
	}
	if server.Stopped {
		return wanted.sync(&target.ObjectMeta, &target.Spec.Template, replaceable) || changed
	}
	if stopped {
		// A start gets the exact template, which also drops what was added to it by hand.
		wanted.write(&target.ObjectMeta, &target.Spec.Template)
	} else {
		changed = wanted.sync(&target.ObjectMeta, &target.Spec.Template, replaceable) || changed
	}
	return scale(target, 1) || changed
}

func replicas(live *appsv1.StatefulSet) int32 { return ptr.Deref(live.Spec.Replicas, 1) }

func scale(target *appsv1.StatefulSet, to int32) (changed bool) {
	changed = replicas(target) != to
	target.Spec.Replicas = &to
	return changed
}
