package admission

import (
	"slices"
	"strings"
	"testing"
)

func FuzzOnlyANamedOptionalCheckIsRelaxed(f *testing.F) {
	for _, text := range []string{"", ",", "routes", " Mount-Paths,routes,routes,", "refuse", "warn", "routes,all", "route s", optionalChecks.String()} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checks, err := parseWarnOnlyChecks(text)
		if spaced, spacedErr := parseWarnOnlyChecks(strings.ReplaceAll(text, ",", " ,\r\n")); (err == nil) != (spacedErr == nil) || !slices.Equal(checks, spaced) {
			t.Errorf("%q gives %s, %v, and with spaces %s, %v", text, checks, err, spaced, spacedErr)
		}
		for _, found := range checks {
			if !slices.Contains(optionalChecks, found) || !strings.Contains(strings.ToLower(text), string(found)) {
				t.Errorf("%q relaxes %q", text, found)
			}
		}
		if again, err := parseWarnOnlyChecks(strings.ToUpper(checks.String())); err != nil || !slices.Equal(checks, again) {
			t.Errorf("%s reads back in capitals as %s, %v", checks, again, err)
		}
	})
}
