package workload

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Viewer is the wish for a Deployment that shows what a volume or a bucket holds.
type Viewer struct {
	// Name is the preferred name.
	Name   string
	Labels map[string]string
	// Selector is for a new Deployment. One that exists keeps its own, which cannot change.
	Selector map[string]string
	Template corev1.PodTemplateSpec
	// Inputs is the part of the owner's spec that shapes the pod. Only a change to it restarts one.
	Inputs any
	// Outdated says whether a template that is being taken over ignores a change that the owner
	// made earlier. Default never.
	Outdated func(*corev1.PodTemplateSpec) bool
	// Claim is the PersistentVolumeClaim that the pod shows, if any. NearClaim steers the pod to
	// the node that holds it.
	Claim     string
	NearClaim bool
	// Generated says that the pod is of our making, so that it may be fitted to the namespace's Pod Security level.
	Generated bool
	// Scalable leaves the number of replicas to others. Otherwise it is held at one.
	Scalable bool
}

// variant is what the cluster adds to a viewer's template. A change to it alone restarts no running pod.
type variant struct {
	target     placement.Target
	restricted bool
}

func variantOf(live *appsv1.Deployment) variant {
	return variant{target: placement.TargetOf(live.Spec.Template.Spec.Affinity), restricted: isRestricted(live)}
}

func (v Viewer) as(chosen variant) template {
	desired := *v.Template.DeepCopy()
	if v.NearClaim {
		desired.Spec.Affinity = placement.Steer(desired.Spec.Affinity, chosen.target)
	}
	if v.Generated && chosen.restricted {
		restrict(&desired.Spec)
	}
	return newTemplate(desired, v.Inputs)
}

// asked reports whether the owner wants another pod than the live template gives.
func (v Viewer) asked(wanted template, live *appsv1.Deployment) bool {
	if known(&live.ObjectMeta, inputsAnnotation) {
		return wanted.asked(&live.ObjectMeta, &live.Spec.Template)
	}
	return v.Outdated != nil && v.Outdated(&live.Spec.Template)
}

func (v Viewer) initial(wanted template) *appsv1.Deployment {
	initial := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: v.Name},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(v.Selector)}},
	}
	wanted.write(&initial.ObjectMeta, &initial.Spec.Template)
	v.copy(wanted, initial, false) // the template needs no second look
	return initial
}

func (v Viewer) copy(wanted template, target *appsv1.Deployment, replaceable bool) bool {
	changed := routing.CopyMetadata(&metav1.ObjectMeta{Labels: v.Labels}, target)
	if v.asked(wanted, target) {
		wanted.write(&target.ObjectMeta, &target.Spec.Template)
		changed, replaceable = true, true
	}
	changed = wanted.sync(&target.ObjectMeta, &target.Spec.Template, replaceable) || changed

	// In a rolling update the new pod can wait forever for the volume that the old one holds. Changing
	// the strategy restarts nothing, except in the middle of a rollout, where it ends the old pod.
	if v.Claim != "" && target.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType && (replaceable || !rollingOut(target)) {
		target.Spec.Strategy, changed = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, true
	}
	if !v.Scalable && ptr.Deref(target.Spec.Replicas, 1) != 1 {
		target.Spec.Replicas, changed = new(int32(1)), true
	}
	return changed
}

func rollingOut(live *appsv1.Deployment) bool {
	return live.Status.ObservedGeneration != live.Generation || live.Status.UpdatedReplicas != live.Status.Replicas
}
