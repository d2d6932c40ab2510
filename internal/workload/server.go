package workload

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Server describes a StatefulSet of one pod.
type Server struct {
	// Name is the preferred name.
	Name string
	// Labels are always kept on the StatefulSet.
	Labels map[string]string
	// OwnerLabels are copied to it only at creation or while it is stopped: Kueue rewrites the pod
	// template of a StatefulSet that gains a queue label. The template's queue labels count among them.
	OwnerLabels map[string]string
	Selector    map[string]string
	Template    corev1.PodTemplateSpec
	// Inputs is the part of the owner's spec that goes into the pod. Only a change to it restarts one.
	Inputs any
	// Path is the URL path that the pod should serve. The owner is warned if it was made for another.
	Path    string
	Stopped bool
	// StartAnnotations describe the pod that starts next. They go on the StatefulSet only while no pod holds work.
	StartAnnotations map[string]string
	// DefaultProbe gives a server without a readiness probe one of its first port, at its next start, unless it names a queue.
	DefaultProbe bool
}

// DesiredStatefulSet is a [Server] with its template hashed, ready to be compared and copied.
type DesiredStatefulSet struct {
	server   Server
	template template
}

// Desired hashes the server's template.
func (s Server) Desired() DesiredStatefulSet {
	s.OwnerLabels = labels.Merge(s.OwnerLabels, kueue.Labels(s.Template.Labels))
	desired := newTemplate(s.Template, s.Inputs)
	// A queue may evict a pod that stays unready, as one that is used only through exec would.
	if s.DefaultProbe && s.OwnerLabels[kueue.QueueLabel] == "" {
		desired = desired.withDefaultProbe(serverPort(s.Template.Spec))
	}
	return DesiredStatefulSet{server: s, template: desired}
}

// New returns the StatefulSet to create.
func (d DesiredStatefulSet) New() *appsv1.StatefulSet {
	created := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: d.server.Name},
		Spec:       appsv1.StatefulSetSpec{Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(d.server.Selector)}},
	}
	d.CopyTo(created, CopyOptions{Replaceable: true, OwnerLabels: true})
	return created
}

// CopyOptions say what [DesiredStatefulSet.CopyTo] may change.
type CopyOptions struct {
	// Replaceable allows a new pod template that the owner did not ask for. See [IsReplaceable].
	Replaceable bool
	// OwnerLabels allows [Server.OwnerLabels] to be copied to a stopped StatefulSet.
	OwnerLabels bool
}

// CopyTo updates target, and reports whether it changed anything. It starts a server but never stops
// one, which is for [Stop].
func (d DesiredStatefulSet) CopyTo(target *appsv1.StatefulSet, options CopyOptions) bool {
	changed := dropTrackingLabels(&target.ObjectMeta)
	stopped := IsStopped(target)
	if stopped && options.OwnerLabels {
		changed = d.copyOwnerLabels(&target.ObjectMeta) || changed
	} else if merged := labels.Merge(target.Labels, d.server.Labels); !maps.Equal(merged, target.Labels) {
		target.Labels, changed = merged, true
	}
	if d.needsNewAdmission(target) {
		if d.template.inputsChanged(&target.ObjectMeta, &target.Spec.Template) {
			return changed
		}
		options.Replaceable = false
	}
	if d.server.Stopped {
		return d.template.sync(&target.ObjectMeta, &target.Spec.Template, options.Replaceable) || changed
	}
	if stopped || options.Replaceable || d.template.inputsChanged(&target.ObjectMeta, &target.Spec.Template) {
		merged := labels.Merge(target.Annotations, d.server.StartAnnotations)
		changed = changed || !maps.Equal(merged, target.Annotations)
		target.Annotations = merged
	}
	if stopped {
		// A start gets the exact template, which also drops what was added to it by hand.
		d.template.write(&target.ObjectMeta, &target.Spec.Template)
	} else {
		changed = d.template.sync(&target.ObjectMeta, &target.Spec.Template, options.Replaceable) || changed
	}
	return scale(target, 1) || changed
}

func (d DesiredStatefulSet) copyOwnerLabels(target *metav1.ObjectMeta) bool {
	return routing.CopyMetadata(&metav1.ObjectMeta{Labels: labels.Merge(d.server.OwnerLabels, d.server.Labels)}, target)
}

// HasOwnerLabels reports whether [CopyOptions.OwnerLabels] has anything to copy.
func (d DesiredStatefulSet) HasOwnerLabels() bool { return len(d.server.OwnerLabels) > 0 }

// TemplateDiffers reports whether live has another pod template than the desired one.
func (d DesiredStatefulSet) TemplateDiffers(live *appsv1.StatefulSet) bool {
	return d.template.differs(&live.ObjectMeta, &live.Spec.Template)
}

// IsReplaceable reports whether a new pod template would cost no user any work. The pod and the
// StatefulSet must both say so, as either cache may lag.
func IsReplaceable(live *appsv1.StatefulSet, podHoldsNoWork bool) bool {
	return IsStopped(live) || podHoldsNoWork && live.Status.ReadyReplicas == 0
}

// IsStopped reports whether the StatefulSet is scaled to zero.
func IsStopped(live *appsv1.StatefulSet) bool { return ptr.Deref(live.Spec.Replicas, 1) == 0 }

// Stop scales target to zero, and reports whether that changed it.
func Stop(target *appsv1.StatefulSet) bool { return scale(target, 0) }

func scale(target *appsv1.StatefulSet, to int32) (changed bool) {
	changed = ptr.Deref(target.Spec.Replicas, 1) != to
	target.Spec.Replicas = &to
	return changed
}
