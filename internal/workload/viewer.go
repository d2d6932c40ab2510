package workload

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Viewer describes a Deployment that shows what a volume or a bucket holds.
type Viewer struct {
	// Name is the preferred name.
	Name   string
	Labels map[string]string
	// Selector is for a new Deployment. One that exists keeps its own, which cannot change.
	Selector map[string]string
	Template corev1.PodTemplateSpec
	// Inputs is the part of the owner's spec that goes into the pod. Only a change to it restarts one.
	Inputs any
	// Outdated says whether a template that is being taken over ignores a change that the owner
	// made earlier. Default never.
	Outdated func(*corev1.PodTemplateSpec) bool
	// Claim is the PersistentVolumeClaim that the pod shows, if any. NearClaim steers the pod to
	// the node that holds it.
	Claim     string
	NearClaim bool
	// Generated means that the controller wrote the pod spec, so it may be adapted to the namespace's Pod Security level.
	Generated bool
	// ProbePort, if set, is where a pod without a readiness probe gets one, at its next start.
	ProbePort intstr.IntOrString
	// Scalable leaves the number of replicas to others. Otherwise it is held at one.
	Scalable bool
}

// Selecting returns the viewer with another value for one key of its selector, in its pod's labels too.
func (v Viewer) Selecting(key, value string) Viewer {
	v.Selector = labels.Merge(v.Selector, labels.Set{key: value})
	v.Template.Labels = labels.Merge(v.Template.Labels, labels.Set{key: value})
	return v
}

// DesiredDeployment is a [Viewer] with its template complete and hashed, ready to be compared and copied.
type DesiredDeployment struct {
	viewer   Viewer
	template template
}

// Desired adds the variant to the viewer's template, as far as the viewer allows that.
func (v Viewer) Desired(variant Variant) DesiredDeployment {
	desired := *v.Template.DeepCopy()
	if v.NearClaim {
		desired.Spec.Affinity = placement.Steer(desired.Spec.Affinity, variant.Target)
	}
	if v.Generated && variant.Restricted {
		restrict(&desired.Spec)
	}
	return DesiredDeployment{viewer: v, template: newTemplate(desired, v.Inputs).withDefaultProbe(v.ProbePort)}
}

// ownerAsked reports whether the owner wants another pod than the live template gives.
func (d DesiredDeployment) ownerAsked(live *appsv1.Deployment) bool {
	// A pod that is probed at a mistaken port would never become ready.
	if d.template.probesOtherPort(&live.Spec.Template) && live.Status.ReadyReplicas == 0 {
		return true
	}
	if hasHash(&live.ObjectMeta, inputsAnnotation) {
		return d.template.inputsChanged(&live.ObjectMeta, &live.Spec.Template)
	}
	return d.viewer.Outdated != nil && d.viewer.Outdated(&live.Spec.Template)
}

// New returns the Deployment to create.
func (d DesiredDeployment) New() *appsv1.Deployment {
	created := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: d.viewer.Name},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(d.viewer.Selector)}},
	}
	d.template.write(&created.ObjectMeta, &created.Spec.Template)
	d.CopyTo(created, false) // the template is written already
	return created
}

// CopyTo updates target, and reports whether it changed anything. replaceable allows a new pod template
// that the owner did not ask for; see [Deployed.IsReplaceable].
func (d DesiredDeployment) CopyTo(target *appsv1.Deployment, replaceable bool) bool {
	changed := routing.CopyMetadata(&metav1.ObjectMeta{Labels: d.viewer.Labels}, target)
	if d.ownerAsked(target) {
		d.template.write(&target.ObjectMeta, &target.Spec.Template)
		changed, replaceable = true, true
	}
	changed = d.template.sync(&target.ObjectMeta, &target.Spec.Template, replaceable) || changed

	// In a rolling update the new pod can wait forever for the volume that the old one holds. Changing
	// the strategy restarts nothing, except in the middle of a rollout, where it ends the old pod.
	if d.viewer.Claim != "" && target.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType && (replaceable || !rollingOut(target)) {
		target.Spec.Strategy, changed = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, true
	}
	if !d.viewer.Scalable && ptr.Deref(target.Spec.Replicas, 1) != 1 {
		target.Spec.Replicas, changed = new(int32(1)), true
	}
	return changed
}

func rollingOut(live *appsv1.Deployment) bool {
	return live.Status.ObservedGeneration != live.Generation || live.Status.UpdatedReplicas != live.Status.Replicas
}
