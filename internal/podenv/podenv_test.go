package podenv

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func resolve(t *testing.T, text string) (Settings, error) {
	var container corev1.Container
	if err := yaml.UnmarshalStrict([]byte(text), &container); err != nil {
		t.Fatal(err)
	}
	return Resolve(&container, func(string, bool) (map[string]string, error) { return map[string]string{"A": "$(B)"}, nil }, nil)
}

func TestReferencesAreExpandedAsByAKubelet(t *testing.T) {
	got, err := resolve(t, `
command: [/manager, --first=$(LATER)]
args: [$(ABSENT$$), $$(LATER), $(B]
envFrom: [{prefix: X_, configMapRef: {name: c}}, {secretRef: {name: s}}]
env:
  - {name: B, value: $(X_A) $(LATER)}
  - {name: LATER, value: "1"}
  - {name: LATER, valueFrom: {configMapKeyRef: {name: c, key: absent, optional: true}}}
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: LEASE, value: lease-$(POD)}`)
	want := Settings{
		Variables: map[string]string{"X_A": "$(B)", "B": "$(B) $(LATER)", "LATER": "1"},
		Args:      []string{"--first=1", "$(ABSENT$$)", "$(LATER)", "$(B"},
		Unknown:   []string{"POD", "LEASE"},
		Secrets:   []string{"s"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestAMissingKeyThatIsNotOptionalIsAnError(t *testing.T) {
	if _, err := resolve(t, "env: [{name: B, valueFrom: {configMapKeyRef: {name: c, key: absent}}}]"); err == nil || !strings.Contains(err.Error(), "B needs the key absent") {
		t.Errorf("the error is %v", err)
	}
}
