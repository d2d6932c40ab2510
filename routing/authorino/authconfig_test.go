package authorino

import (
	_ "embed"
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

//go:embed testdata/authconfig.golden.yaml
var golden string

func buildIris(version string) *unstructured.Unstructured {
	iris := accessSubject{schema.GroupResource{Group: "serving.kserve.io", Resource: "inferenceservices"}, client.ObjectKey{Namespace: "team", Name: "iris"}}
	settings := DefaultSettings()
	settings.Audiences = []string{inClusterAudience}
	return buildAuthConfig(version, "iris", []string{"iris.team.example.com"}, iris, settings)
}

func TestAnAuthConfigMatchesTheGoldenFile(t *testing.T) {
	older := strings.NewReplacer(v1beta3, v1beta2, "authorizationGroups:", "#").Replace(golden)
	for version, want := range map[string]string{v1beta3: golden, v1beta2: older} {
		if diff := cmp.Diff(testbed.Parse(t, "%s", want), buildIris(version)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", version, diff)
		}
	}
}

func TestCopyingAllowsForDefaultsAndOthersLabelsAndNothingElse(t *testing.T) {
	for _, c := range []struct {
		old, stored string
		differs     bool
	}{
		{"    token:", "    token:\n      metrics: false\n      priority: 0", false},
		{"{plain:", "{metrics: false, priority: 0, plain:", false},
		{"{plain:", "{when: [{patternRef: never}], plain:", true},
		{"labels: {", "labels: {theirs: x, ", false},
		{"    rbac:", "    rbac:\n      priority: 1", true},
		{"    rbac:", "    rbac:\n      when: [{patternRef: never}]", true},
		{"  authentication:", "  authentication:\n    anyone: {anonymous: {}}", true},
		{"  authorization:", "  unused:", true},
		{"group: default}", "group: other}", true},
	} {
		desired, target := buildIris(v1beta3), testbed.Parse(t, "%s", strings.Replace(golden, c.old, c.stored, 1))
		if got := copyAuthConfig(desired, target); got != c.differs {
			t.Errorf("with %q: got %v", c.stored, got)
		}
		if c.differs && !cmp.Equal(desired, target) {
			t.Errorf("with %q: the copy is %v", c.stored, target)
		}
		testbed.Must(t, unstructured.SetNestedField(target.Object, "changed", "spec", "hosts"))
		if !cmp.Equal(desired, buildIris(v1beta3)) {
			t.Errorf("with %q: the two share memory", c.stored)
		}
	}
}

func TestOnlyHostsOfItsOwnAreTaken(t *testing.T) {
	settings := routing.Settings{Hosts: []string{"Kubeflow.example.com", "*.example.com"}}
	for hosts, want := range map[string]string{"": "hosts: Required", "*": "wildcard", "a.test *.b.test": "hosts[1]", "KUBEFLOW.example.com": "shared"} {
		if _, err := ownHosts(routing.Route{Hosts: strings.Fields(hosts)}, settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", hosts, err)
		}
	}
	hosts, err := ownHosts(routing.Route{Hosts: []string{"b.example.com", " A.example.com ", "a.example.com"}}, settings)
	testbed.Must(t, errors.Join(err, testbed.Equal("hosts", hosts, []string{"a.example.com", "b.example.com"})))
}

func TestSettings(t *testing.T) {
	t.Setenv("AUTHORINO_LABEL", " a = b , c=d ")
	t.Setenv("AUTH_AUDIENCE", "x, y")
	t.Setenv("AUTHORINO_PROVIDER", "p, q")
	t.Setenv("AUTHORINO_REQUIRED", " Always ")
	settings := DefaultSettings()
	testbed.Must(t, errors.Join(settings.BindFlags(flag.NewFlagSet("", flag.ContinueOnError)), settings.Validate()))
	testbed.Must(t, testbed.Equal("settings", settings, "{a=b,c=d [x y] [p q] false false always}"))

	t.Setenv("AUTHORINO_LABEL", "a")
	settings.Audiences = []string{""}
	t.Setenv("AUTH_AUDIENCE", "")
	t.Setenv("AUTHORINO_REQUIRED", "true")
	err := errors.Join(settings.BindFlags(flag.NewFlagSet("", flag.ContinueOnError)), settings.Validate())
	if err == nil || !strings.Contains(err.Error(), "AUTHORINO_LABEL") || !strings.Contains(err.Error(), "AUTH_AUDIENCE") || !strings.Contains(err.Error(), "AUTHORINO_REQUIRED") {
		t.Errorf("got %v", err)
	}
}
