package workload

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

// fromYAML decodes the text, and then each of the overrides over it.
func fromYAML[T any](t *testing.T, text string, overrides ...string) *T {
	t.Helper()
	object := new(T)
	for _, text := range append([]string{text}, overrides...) {
		if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), object); err != nil {
			t.Fatal(err)
		}
	}
	return object
}

func serverOf(image, inputs string) Server {
	return Server{Name: "lab", Selector: map[string]string{"statefulset": "lab"}, Template: podTemplate(image), Inputs: inputs}
}

func TestAServersTemplateChangesOnlyWhenAskedOrWhenNoWorkIsAtStake(t *testing.T) {
	for name, test := range map[string]struct {
		inputs                                   string
		takeover, wasStopped, stop, replaceable  bool
		wantChanged, wantNewImage, wantIsStopped bool
	}{
		"a new default waits":            {inputs: "old"},
		"a takeover only records hashes": {inputs: "new", takeover: true, wantChanged: true},
		"an edit restarts the pod":       {inputs: "new", wantChanged: true, wantNewImage: true},
		"a pod without work is replaced": {inputs: "old", replaceable: true, wantChanged: true, wantNewImage: true},
		"a start gets the new default":   {inputs: "old", wasStopped: true, wantChanged: true, wantNewImage: true},
		"a stopped server stays stopped": {inputs: "old", wasStopped: true, stop: true, replaceable: true, wantChanged: true, wantNewImage: true, wantIsStopped: true},
		"stopping is left to Stop":       {inputs: "old", stop: true},
	} {
		live := serverOf("lab:1", "old").Desired().New()
		if test.takeover {
			live.Annotations = nil
		}
		if test.wasStopped {
			Stop(live)
		}
		server := serverOf("lab:2", test.inputs)
		server.Stopped = test.stop
		desired, options := server.Desired(), CopyOptions{Replaceable: test.replaceable, OwnerLabels: true}
		changed := desired.CopyTo(live, options)
		newImage := live.Spec.Template.Spec.Containers[0].Image == "lab:2"
		if changed != test.wantChanged || newImage != test.wantNewImage || IsStopped(live) != test.wantIsStopped {
			t.Errorf("%s: changed %t, new image %t, stopped %t", name, changed, newImage, IsStopped(live))
		}
		if desired.TemplateDiffers(live) == newImage {
			t.Errorf("%s: TemplateDiffers is %t", name, newImage)
		}
		if desired.CopyTo(live, options) {
			t.Errorf("%s: a second copy changes something", name)
		}
	}
}

func TestAHandEditOfTheTemplateLastsUntilTheNextStart(t *testing.T) {
	desired := serverOf("lab:1", "old").Desired()
	live := desired.New()
	live.Spec.Template.Spec.Hostname = "by-hand"
	if desired.CopyTo(live, CopyOptions{Replaceable: true}) {
		t.Errorf("while it runs, the template becomes %v", live.Spec.Template)
	}
	if !Stop(live) || Stop(live) {
		t.Error("only the first stop should be a change")
	}
	if desired.CopyTo(live, CopyOptions{}); live.Spec.Template.Spec.Hostname != "" || IsStopped(live) {
		t.Errorf("a start gives %v", live.Spec)
	}
}

func TestOwnerLabelsAreCopiedOnlyWhileStopped(t *testing.T) {
	for _, test := range []struct{ stopped, allowed, want bool }{{true, true, true}, {true, false, false}, {false, true, false}} {
		server := serverOf("lab:1", "old")
		live := server.Desired().New()
		if test.stopped {
			Stop(live)
		}
		server.Labels, server.OwnerLabels = map[string]string{"name": "ours"}, map[string]string{"name": "theirs", "queue": "a"}
		server.Desired().CopyTo(live, CopyOptions{OwnerLabels: test.allowed})
		if (live.Labels["queue"] == "a") != test.want || live.Labels["name"] != "ours" {
			t.Errorf("%+v gives the labels %v", test, live.Labels)
		}
	}
}

func TestAStatefulSetIsReplaceableOnlyIfItAndItsPodAgree(t *testing.T) {
	for _, test := range []struct {
		live                 string
		podHoldsNoWork, want bool
	}{
		{"", true, true},
		{"", false, false},
		{"status: {readyReplicas: 1}", true, false},
		{"spec: {replicas: 0}, status: {readyReplicas: 1}", false, true},
	} {
		if got := IsReplaceable(fromYAML[appsv1.StatefulSet](t, test.live), test.podHoldsNoWork); got != test.want {
			t.Errorf("%+v gives %t", test, got)
		}
	}
}
