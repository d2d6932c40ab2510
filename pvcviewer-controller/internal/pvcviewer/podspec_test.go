package pvcviewer

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"
)

func TestTheBuiltInPodSpecMatchesTheGoldenFile(t *testing.T) {
	want, err := readPodSpec("testdata/filebrowser.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got := defaultPodSpec(corev1.PodSpec{}, "data", "/pvcviewers/team/data/"); !equality.Semantic.DeepEqual(got, want) {
		t.Error(diff.Diff(want, got))
	}
}

func TestTheOperatorsFile(t *testing.T) {
	for name, test := range map[string]struct{ text, container, fault string }{
		"empty":                   {text: "# nothing\n", container: "pvcviewer"},
		"an empty spec":           {text: "{}", container: "pvcviewer"},
		"JSON":                    {text: `{"containers": [{"name": "own"}], "volumes": [{"name": "tmp", "emptyDir": {}}]}`, container: "own"},
		"from Windows":            {text: "\ufeffcontainers:\r\n- name: own\r\n", container: "own"},
		"after an empty document": {text: "---\n# ours\n---\ncontainers: [{name: own}]\n---\n", container: "own"},
		"an escaped emoji":        {text: `{"containers": [{"name": "own\ud83d\ude00"}]}`, container: "own\U0001F600"},
		"in Latin-1":              {text: "containers: [{name: own, args: [caf\xe9]}]", fault: "invalid UTF-8"},
		"two documents":           {text: "containers: [{name: own}]\n---\nhostUsers: false", fault: "has 2 documents"},
		"a number for text":       {text: "containers: [{name: own, args: [0755]}]", fault: "args of type string"},
		"a repeated field":        {text: "containers: [{name: own, name: other}]", fault: "already set"},
		"misspelled":              {text: "containers: [{name: own, securityContxt: {}}]", fault: "securityContxt"},
		"no container":            {text: "serviceAccountName: editor", fault: "at least one container"},
		"too large":               {text: strings.Repeat(" ", maxPodSpecFileSize+1), fault: "over the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "pod-spec.yaml")
			if err := os.WriteFile(file, []byte(test.text), 0o600); err != nil {
				t.Fatal(err)
			}
			read, err := readPodSpec(file)
			if test.fault != "" {
				if err == nil || !strings.Contains(err.Error(), test.fault) {
					t.Errorf("the error is %v, and should say %q", err, test.fault)
				}
				return
			}
			spec := defaultPodSpec(read, "data", "/")
			if err != nil || spec.Containers[0].Name != test.container || spec.Volumes[len(read.Volumes)].PersistentVolumeClaim.ClaimName != "data" {
				t.Errorf("the pod spec is %+v (%v)", spec, err)
			}
		})
	}
}

func TestAMissingFileIsABadSetting(t *testing.T) {
	t.Setenv("DEFAULT_POD_SPEC_PATH", filepath.Join(t.TempDir(), "missing.yaml"))
	if err := DefaultOptions().BindFlags(flag.NewFlagSet("", flag.ContinueOnError)); err == nil || !strings.HasPrefix(err.Error(), "DEFAULT_POD_SPEC_PATH") {
		t.Errorf("the error is %v", err)
	}
}
