package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const highestWeight = 100

// Target is the node that a pod is steered to. Its zero value is none.
type Target struct {
	Node string
	// Required rules out every other node. Otherwise the scheduler weighs this one against its other scores.
	Required bool
}

// Steer returns a copy of affinity, which may be nil, that also has the target.
func Steer(affinity *corev1.Affinity, target Target) *corev1.Affinity {
	merged := affinity.DeepCopy()
	if target.Node == "" || target == TargetOf(affinity) {
		return merged
	}
	if merged == nil {
		merged = &corev1.Affinity{}
	}
	if merged.NodeAffinity == nil {
		merged.NodeAffinity = &corev1.NodeAffinity{}
	}
	node, preferred := merged.NodeAffinity, termFor(target.Node)
	node.PreferredDuringSchedulingIgnoredDuringExecution = append(node.PreferredDuringSchedulingIgnoredDuringExecution, preferred)
	if !target.Required {
		return merged
	}
	if node.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		node.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{}}}
	}
	// The terms are alternatives, so each must name the node.
	terms := node.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	for i := range terms {
		terms[i].MatchFields = append(terms[i].MatchFields, preferred.Preference.MatchFields...)
	}
	return merged
}

// TargetOf returns the target that [Steer] last added to affinity.
func TargetOf(affinity *corev1.Affinity) Target {
	target := Target{Node: Preferred(affinity)}
	if target.Node == "" || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return target
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		last := term.MatchFields[max(0, len(term.MatchFields)-1):]
		if target.Required = equality.Semantic.DeepEqual(last, termFor(target.Node).Preference.MatchFields); !target.Required {
			break
		}
	}
	return target
}

// Preferred returns the node that [Steer] last added to affinity, or "".
func Preferred(affinity *corev1.Affinity) string {
	if affinity == nil || affinity.NodeAffinity == nil {
		return ""
	}
	for _, term := range slices.Backward(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) {
		if match := term.Preference.MatchFields; len(match) == 1 && len(match[0].Values) == 1 &&
			equality.Semantic.DeepEqual(term, termFor(match[0].Values[0])) {
			return match[0].Values[0]
		}
	}
	return ""
}

// termFor matches the node by its name, from which its hostname label can differ.
func termFor(node string) corev1.PreferredSchedulingTerm {
	return corev1.PreferredSchedulingTerm{Weight: highestWeight, Preference: corev1.NodeSelectorTerm{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}
}
