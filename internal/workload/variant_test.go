package workload

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
)

const rejectedAsUnrestricted = `status: {conditions: [{type: ReplicaFailure, status: "True", message: 'violates PodSecurity "restricted:latest"'}]}`

func TestANewVariantIsChosenOnlyForATemplateThatIsWrittenAnyway(t *testing.T) {
	onNode := Variant{Target: placement.Target{Node: "a", Required: true}}
	for name, test := range map[string]struct {
		image, folder, status      string
		noWork, takeover, outdated bool
		keep, restricted           bool
	}{
		"nothing changed":                   {image: "1", folder: "a", noWork: true, keep: true},
		"a new default, with work at stake": {image: "2", folder: "a", keep: true},
		"a new default, with none":          {image: "2", folder: "a", noWork: true},
		"the owner's edit":                  {image: "1", folder: "b"},
		"a takeover":                        {image: "2", folder: "b", takeover: true, keep: true},
		"a takeover of an ignored edit":     {image: "1", folder: "b", takeover: true, outdated: true},
		"Pod Security rejects the pod":      {image: "1", folder: "a", noWork: true, status: rejectedAsUnrestricted, keep: true, restricted: true},
	} {
		live := viewerOf("1", "a").Desired(onNode).New()
		if live.Status = fromYAML[appsv1.Deployment](t, test.status).Status; test.takeover {
			live.Annotations = nil
		}
		viewer := viewerOf(test.image, test.folder)
		viewer.Outdated = func(*corev1.PodTemplateSpec) bool { return test.outdated }
		got, keep := viewer.KeptVariant(Deployed{Deployment: live, podsHoldNoWork: test.noWork})
		if keep != test.keep || keep && got != (Variant{Target: onNode.Target, Restricted: test.restricted}) {
			t.Errorf("%s: keep is %t, with %+v", name, keep, got)
		}
	}
	if _, keep := viewerOf("1", "a").KeptVariant(Deployed{}); keep {
		t.Error("a viewer without a Deployment keeps a variant")
	}
}

func TestAVariantAppliesOnlyWhereTheViewerAllowsIt(t *testing.T) {
	both := Variant{Target: placement.Target{Node: "a"}, Restricted: true}
	for _, test := range []struct {
		nearClaim, generated bool
		want                 Variant
	}{
		{true, true, both}, {true, false, Variant{Target: both.Target}}, {false, true, Variant{Restricted: true}}, {false, false, Variant{}},
	} {
		viewer := viewerOf("1", "a")
		viewer.NearClaim, viewer.Generated = test.nearClaim, test.generated
		if got := VariantOf(viewer.Desired(both).New()); got != test.want {
			t.Errorf("%+v gives %+v", test, got)
		}
	}
}

func TestANodeIsRequiredOnlyAfterAPodWasScheduledElsewhere(t *testing.T) {
	preferA, requireA := placement.Target{Node: "a"}, placement.Target{Node: "a", Required: true}
	runsOnB, startsOnB := placement.Holder{Node: "b", Running: true}, placement.Holder{Node: "b"}
	for name, test := range map[string]struct {
		podNode       string
		holder        placement.Holder
		current, want placement.Target
		misplaced     int
	}{
		"an unscheduled pod follows the holder": {"", runsOnB, preferA, placement.Target{Node: "b"}, 0},
		"a pod on the wrong node":               {"a", runsOnB, preferA, placement.Target{Node: "b", Required: true}, 1},
		"a pod that is with the holder":         {"b", runsOnB, preferA, preferA, 0},
		"a holder that has not started":         {"a", startsOnB, preferA, preferA, 0},
		"a requirement follows the holder":      {"", runsOnB, requireA, placement.Target{Node: "b", Required: true}, 0},
		"a requirement ends with the holder":    {"", placement.Holder{}, requireA, preferA, 0},
		"a requirement that is met stays":       {"a", placement.Holder{}, requireA, requireA, 0},
		"the holder is starting on that node":   {"", placement.Holder{Node: "a"}, requireA, requireA, 0},
	} {
		deployed := Deployed{Pods: []*corev1.Pod{{Spec: corev1.PodSpec{NodeName: test.podNode}}}}
		if got, misplaced := deployed.Retarget(test.current, test.holder); got != test.want || len(misplaced) != test.misplaced {
			t.Errorf("%s: got %+v, with %d misplaced", name, got, len(misplaced))
		}
	}
}

func TestOnlyAPodThatHasNotStartedWaitsForItsClaim(t *testing.T) {
	for _, test := range []struct {
		claim, live, pod string
		want             bool
	}{
		{"data", "", "status: {phase: Pending}", true},
		{"data", "", "status: {phase: Running}", false},
		{"data", "spec: {replicas: 0}", "status: {phase: Pending}", false},
		{"", "", "status: {phase: Pending}", false},
	} {
		deployed := Deployed{Deployment: fromYAML[appsv1.Deployment](t, test.live), Pods: []*corev1.Pod{fromYAML[corev1.Pod](t, test.pod)}}
		if got := (Viewer{Claim: test.claim}).MayWaitForClaim(deployed); got != test.want {
			t.Errorf("%+v gives %t", test, got)
		}
	}
}

func TestTheRestrictedLevelShowsInALabelOrARejection(t *testing.T) {
	for _, test := range []struct {
		label, live string
		want        bool
	}{
		{"enforce: restricted", "", true},
		{"enforce: baseline", "", false},
		{"warn: restricted", "", false},
		{"warn: restricted", rejectedAsUnrestricted, true},
		{"warn: restricted", `status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`, false},
	} {
		namespace := fromYAML[corev1.Namespace](t, "metadata: {labels: {pod-security.kubernetes.io/"+test.label+"}}")
		if got := (Deployed{Deployment: fromYAML[appsv1.Deployment](t, test.live)}).MustRestrict(namespace); got != test.want {
			t.Errorf("%+v gives %t", test, got)
		}
	}
}
