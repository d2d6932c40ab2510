package placement

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func podOn(node string, phase corev1.PodPhase, changes ...func(*corev1.Pod)) corev1.Pod {
	pod := corev1.Pod{Status: corev1.PodStatus{Phase: phase}, Spec: corev1.PodSpec{NodeName: node, Volumes: []corev1.Volume{{
		Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "lab-data"}},
	}}}}
	for _, change := range changes {
		change(&pod)
	}
	return pod
}

func TestTheHolderIsTheOneNodeOfOtherLivePods(t *testing.T) {
	const running, pending = corev1.PodRunning, corev1.PodPending
	onA := Holder{Node: "a", Running: true}
	for name, test := range map[string]struct {
		pods []corev1.Pod
		want Holder
	}{
		"no pod":                       {},
		"two pods on one node":         {[]corev1.Pod{podOn("a", running), podOn("a", running)}, onA},
		"finished pods elsewhere":      {[]corev1.Pod{podOn("b", corev1.PodSucceeded), podOn("c", corev1.PodFailed), podOn("a", running)}, onA},
		"a pod waiting elsewhere":      {[]corev1.Pod{podOn("b", pending), podOn("a", running)}, onA},
		"only a starting pod":          {[]corev1.Pod{podOn("b", pending), podOn("", pending)}, Holder{Node: "b"}},
		"a volume that nodes do share": {pods: []corev1.Pod{podOn("a", running), podOn("b", running), podOn("c", pending)}},
		"our own pod":                  {pods: []corev1.Pod{podOn("a", running, func(p *corev1.Pod) { p.Name = "own" })}},
		"a pod being deleted":          {pods: []corev1.Pod{podOn("a", running, func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) })}},
		"another claim": {pods: []corev1.Pod{podOn("a", running, func(p *corev1.Pod) {
			p.Spec.Volumes[0].PersistentVolumeClaim.ClaimName = "other"
		})}},
		"an ephemeral volume's claim": {[]corev1.Pod{podOn("a", running, func(p *corev1.Pod) {
			p.Name, p.Spec.Volumes[0].VolumeSource = "lab", corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}
		})}, onA},
	} {
		if got := holderAmong(test.pods, "lab-data", func(pod *corev1.Pod) bool { return pod.Name == "own" }); got != test.want {
			t.Errorf("%s: the holder is %+v, not %+v", name, got, test.want)
		}
	}
}

func TestEveryAccessModeCounts(t *testing.T) {
	type modes = []corev1.PersistentVolumeAccessMode
	for _, test := range []struct {
		asked, bound modes
		want         bool
	}{
		{asked: modes{corev1.ReadWriteOnce}, want: true},
		{bound: modes{corev1.ReadOnlyMany, corev1.ReadWriteOnce}, want: true},
		{asked: modes{corev1.ReadWriteOnce}, bound: modes{corev1.ReadWriteOnce, corev1.ReadWriteMany}},
		{asked: modes{corev1.ReadOnlyMany}},
		{asked: modes{corev1.ReadWriteOncePod}},
	} {
		claim := &corev1.PersistentVolumeClaim{}
		claim.Spec.AccessModes, claim.Status.AccessModes = test.asked, test.bound
		if got := singleNode(claim); got != test.want {
			t.Errorf("asked for %v and bound to %v gives %t", test.asked, test.bound, got)
		}
	}
}

func TestATargetMatchesTheNodeByNameAndKeepsTheRest(t *testing.T) {
	byHostname := corev1.PreferredSchedulingTerm{Weight: 100, Preference: corev1.NodeSelectorTerm{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: "In", Values: []string{"b"}}},
	}}
	byName := corev1.PreferredSchedulingTerm{Weight: 100, Preference: corev1.NodeSelectorTerm{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: "In", Values: []string{"a"}}},
	}}
	with := func(terms ...corev1.PreferredSchedulingTerm) *corev1.Affinity {
		return &corev1.Affinity{PodAffinity: &corev1.PodAffinity{}, NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms}}
	}
	given := with(byHostname)
	merged := Steer(Steer(given, Target{Node: "a"}), Target{Node: "a"})
	if !equality.Semantic.DeepEqual(merged, with(byHostname, byName)) || Preferred(merged) != "a" {
		t.Errorf("the merged affinity is %v", merged)
	}
	if !equality.Semantic.DeepEqual(given, with(byHostname)) || Preferred(given) != "" {
		t.Errorf("the given affinity became %v", given)
	}
	if got := Steer(nil, Target{}); got != nil {
		t.Errorf("no node gives %v", got)
	}
}

func TestARequiredNodeNarrowsEachOfTheOwnersAlternatives(t *testing.T) {
	zone := func(name string) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: "In", Values: []string{name}}}}
	}
	zones := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{zone("x"), zone("y")}},
	}}
	for given, alternatives := range map[*corev1.Affinity]int{nil: 1, zones: 2} {
		for _, target := range []Target{{Node: "a"}, {Node: "a", Required: true}} {
			if got := TargetOf(Steer(given, target)); got != target {
				t.Errorf("%+v reads back as %+v", target, got)
			}
		}
		terms := Steer(given, Target{Node: "a", Required: true}).NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		for _, term := range terms {
			if len(terms) != alternatives || len(term.MatchExpressions) != alternatives-1 || len(term.MatchFields) != 1 || term.MatchFields[0].Values[0] != "a" {
				t.Errorf("the terms are %v", terms)
			}
		}
	}
}
