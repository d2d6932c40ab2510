package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const highestWeight = 100

// Prefer returns a copy of affinity, which may be nil, that also prefers the node, unless that is "".
func Prefer(affinity *corev1.Affinity, node string) *corev1.Affinity {
	merged := affinity.DeepCopy()
	if node == "" || node == Preferred(affinity) {
		return merged
	}
	if merged == nil {
		merged = &corev1.Affinity{}
	}
	if merged.NodeAffinity == nil {
		merged.NodeAffinity = &corev1.NodeAffinity{}
	}
	terms := &merged.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	*terms = append(*terms, termFor(node))
	return merged
}

// Preferred returns the node that [Prefer] last added to affinity, or "".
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
