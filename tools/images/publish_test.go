package images_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/tools/images"
)

const version = "v1.2.3-test"

func TestAnImagesReference(t *testing.T) {
	for registry, want := range map[string]string{
		"":                            "lab-controller:" + version,
		"Registry.example:5000/Team/": "registry.example:5000/team/lab-controller:" + version,
	} {
		if got, err := (images.Release{Version: version}).Reference("lab-controller", registry); err != nil || got != want {
			t.Errorf("%q gives %q, %v", registry, got, err)
		}
	}
}

// The folder does not exist, so that nothing is pushed even if a check is lost.
func TestPushNamesABadRegistryOrVersion(t *testing.T) {
	for _, c := range []struct{ registry, version, want string }{
		{"team", version, "the registry is"},
		{"http://127.0.0.1:5000", version, "the registry is"},
		{"127.0.0.1:5000", "routing/v1.0.0", "the version is"},
		{"127.0.0.1:5000", "", "the version is"},
	} {
		_, _, err := images.Release{Version: c.version}.Push(t.Context(), filepath.Join(t.TempDir(), "missing"), c.registry)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}
