package guard_test

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func readSettings(t *testing.T, variables ...string) (routing.Settings, error) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	settings := routing.DefaultSettings()
	err := settings.BindFlags(flag.NewFlagSet("", flag.ContinueOnError))
	return settings, errors.Join(err, settings.Validate())
}

func TestTheWaypointIsReadWhateverItsCaseAndSpaces(t *testing.T) {
	for text, want := range map[string]string{" Istio-System / Waypoint ": "istio-system/waypoint", "./waypoint": "./waypoint", " ": ""} {
		if settings, err := readSettings(t, "AMBIENT_WAYPOINT="+text); err != nil || settings.Waypoint != want {
			t.Errorf("%q gives %q, %v", text, settings.Waypoint, err)
		}
	}
}

func TestAWaypointWhoseIdentityIsUnknownStopsTheStart(t *testing.T) {
	for _, bad := range []string{
		"AMBIENT_WAYPOINT=waypoint", "AMBIENT_WAYPOINT=a/", "AMBIENT_WAYPOINT=/b", "AMBIENT_WAYPOINT=a/b/c", "AMBIENT_WAYPOINT=a/*",
		"AMBIENT_WAYPOINT=a/" + strings.Repeat("b", 64), "AMBIENT_WAYPOINT_SERVICE_ACCOUNT=*", "ISTIO_TRUST_DOMAIN=*", "ISTIO_ROOT_NAMESPACE=a.b",
	} {
		t.Run(bad, func(t *testing.T) {
			name, _, _ := strings.Cut(bad, "=")
			if _, err := readSettings(t, "AMBIENT_WAYPOINT=a/b", bad); err == nil || !strings.Contains(err.Error(), name+" (") {
				t.Errorf("got %v", err)
			}
		})
	}
}
