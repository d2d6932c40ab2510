package authorino

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func FuzzAcceptedLabelsAreValidAndReadBack(f *testing.F) {
	for _, text := range []string{"", ",", "a", "a=", "=b", "example.test/a=B,c=d", "a=1,a=2", "a==b", "a!=b", "a=b c", "a/b/c=d"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseLabels(text)
		spaced, spacedErr := parseLabels(strings.NewReplacer(",", " ,\r\n", "=", "\t= ").Replace(text))
		if (err == nil) != (spacedErr == nil) || !maps.Equal(parsed, spaced) {
			t.Errorf("%q gives %s, %v, and with spaces %s, %v", text, parsed, err, spaced, spacedErr)
		}
		settings := DefaultSettings()
		settings.Labels = parsed
		if err := settings.Validate(); err != nil {
			t.Errorf("%q is accepted, and then refused: %v", text, err)
		}
		if again, err := parseLabels(parsed.String()); err != nil || !maps.Equal(parsed, again) {
			t.Errorf("%s reads back as %s, %v", parsed, again, err)
		}
	})
}

func TestAFuzzWorkerStartsNoAPIServer(t *testing.T) {
	worker := exec.CommandContext(t.Context(), os.Args[0], "-test.fuzzworker", "-test.run=^$")
	worker.Env = append(os.Environ(), "KUBEBUILDER_ASSETS="+t.TempDir())
	if output, err := worker.CombinedOutput(); err != nil {
		t.Errorf("Without the API server's programs, a worker ends with %v:\n%s", err, output)
	}
}
