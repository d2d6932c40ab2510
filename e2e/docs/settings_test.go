//go:build !unit

package docs_test

import (
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

var flagHelp = regexp.MustCompile(`(?m)^  -(\S+).*\n\s+.*?(?: Environment: ([A-Z0-9_, ]+)\.)?(?: \(default "?(.*?)"?\))?$`)

// setting is a flag, as --help describes it.
type setting struct {
	flag         string
	variables    []string
	defaultValue string
}

// names returns what the page must call it: its variables, or else the flag.
func (s setting) names() []string {
	if len(s.variables) > 0 {
		return s.variables
	}
	return []string{"--" + s.flag}
}

func settingsOf(t *testing.T, program string) (settings []setting) {
	command := exec.CommandContext(t.Context(), process.Root("bin", program), "--help")
	command.Env = []string{} // a variable would change its flag's default
	help, err := command.CombinedOutput()
	for _, found := range flagHelp.FindAllStringSubmatch(string(help), -1) {
		settings = append(settings, setting{found[1], strings.Fields(strings.ReplaceAll(found[2], ",", "")), found[3]})
	}
	if len(settings) == 0 {
		t.Fatalf("%s (make build builds it) lists no flags: %v\n%s", program, err, help)
	}
	return settings
}

// defaultIn returns the value that a cell starts with, or the one after a semicolon if that part names the program.
// A default that is described in words is empty.
func defaultIn(cell, program string) string {
	cell, exception, _ := strings.Cut(cell, ";")
	if strings.Contains(exception, program) {
		cell = exception
	}
	if !strings.HasPrefix(strings.TrimSpace(cell), "`") {
		return ""
	}
	value := codeSpans(cell)[0]
	if duration, err := time.ParseDuration(value); err == nil {
		return duration.String()
	}
	return strings.TrimPrefix(value, "false") // --help leaves out a zero value
}

func TestTheSettingsPageHasEachProgramsSettingsAndDefaults(t *testing.T) {
	rows := readPage(t, "docs/reference/settings.md").rows("Setting")
	controllers, err := filepath.Glob(process.Root("*-controller"))
	must(t, err)
	for _, folder := range controllers {
		program, sections := path.Base(folder), []string{"Routing", "The process"}
		if exists(program, "config", "base", "manifests.yaml") {
			sections = append(sections, "Webhooks")
		}
		settings := slices.DeleteFunc(settingsOf(t, program), func(s setting) bool { return s.flag == "istio-hosts" }) // named in the row's text
		compareSettings(t, program, settings, rows, append(sections, program))
	}
	example := slices.DeleteFunc(settingsOf(t, "model-controller"), func(s setting) bool { return !strings.HasPrefix(s.flag, "auth") })
	compareSettings(t, "model-controller", example, rows, []string{"Authorino"})
}

func compareSettings(t *testing.T, program string, settings []setting, rows []row, sections []string) {
	listed := map[string]string{}
	for _, r := range rows {
		if slices.Contains(sections, r.heading) {
			for _, name := range codeSpans(r.cells[0]) {
				listed[name] = defaultIn(r.cells[1], program)
			}
		}
	}
	for _, s := range settings {
		if len(s.variables) > 0 && s.flag != strings.ToLower(strings.ReplaceAll(s.variables[0], "_", "-")) {
			t.Errorf("%s: the flag of %s is --%s, against the page's rule", program, s.variables[0], s.flag)
		}
		for _, name := range s.names() {
			if value, found := listed[name]; !found {
				t.Errorf("%s: the page lacks %s", program, name)
			} else if value != s.defaultValue {
				t.Errorf("%s: the default of %s is %q, and the page says %q", program, name, s.defaultValue, value)
			}
			delete(listed, name)
		}
	}
	for name := range listed {
		t.Errorf("%s has no %s", program, name)
	}
}
