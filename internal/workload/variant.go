package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
)

// Variant is the part of a viewer's pod template that depends on the cluster and not on the owner.
// A change to it alone restarts no running pod.
type Variant struct {
	// Target is the node that holds the viewer's claim.
	Target placement.Target
	// Restricted makes the pod pass the restricted level of Pod Security.
	Restricted bool
}

// VariantOf reads the variant back from a Deployment, which may be nil.
func VariantOf(live *appsv1.Deployment) Variant {
	if live == nil {
		return Variant{}
	}
	return Variant{Target: placement.TargetOf(live.Spec.Template.Spec.Affinity), Restricted: isRestricted(&live.Spec.Template.Spec)}
}

// KeptVariant returns the variant that the Deployment should keep. It returns false if the template is
// about to be written anyway, and only then may a new variant be chosen: other pods come and go, and
// each new choice replaces the viewer's pod.
func (v Viewer) KeptVariant(deployed Deployed) (_ Variant, keep bool) {
	live := deployed.Deployment
	if live == nil {
		return Variant{}, false
	}
	current := VariantOf(live)
	same := v.Desired(current)
	if same.ownerAsked(live) || deployed.IsReplaceable(live) && same.template.differs(&live.ObjectMeta, &live.Spec.Template) {
		return Variant{}, false
	}
	current.Restricted = current.Restricted || deployed.violatesRestricted()
	return current, true
}

// MayWaitForClaim reports whether the viewer needs a claim and has no pod that has mounted it.
func (v Viewer) MayWaitForClaim(deployed Deployed) bool {
	return v.Claim != "" && !deployed.hasRunningPod() && !deployed.IsStopped()
}

// Retarget returns the target for a pod that has not started, and the pods that are on the wrong node.
// A preferred node is enough for most pods, and unlike a required one cannot leave a pod unschedulable.
// So the node is required only after a pod was scheduled elsewhere.
func (d Deployed) Retarget(current placement.Target, holder placement.Holder) (_ placement.Target, misplaced []*corev1.Pod) {
	switch {
	case d.hasPodOn(holder.Node) && holder.Node != "":
		return current, nil
	case !holder.Running:
		// If they followed a pod that has not started either, two viewers could swap nodes forever.
		current.Required = current.Required && (holder.Node == current.Node || d.hasPodOn(current.Node))
		return current, nil
	}
	for _, pod := range d.Pods {
		if pod.Spec.NodeName != "" {
			misplaced = append(misplaced, pod)
		}
	}
	return placement.Target{Node: holder.Node, Required: current.Required || len(misplaced) > 0}, misplaced
}
