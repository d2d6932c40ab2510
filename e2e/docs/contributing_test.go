//go:build !unit

package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// scratch is a temporary copy of a part of the checkout.
type scratch struct {
	t   *testing.T
	dir string
}

func newScratch(t *testing.T, folders ...string) scratch {
	s := scratch{t, t.TempDir()}
	for _, folder := range folders {
		must(t, os.CopyFS(filepath.Join(s.dir, folder), os.DirFS(process.Root(folder))))
	}
	return s
}

func (s scratch) write(path, text string) {
	must(s.t, os.MkdirAll(filepath.Join(s.dir, filepath.Dir(path)), 0o700))
	must(s.t, os.WriteFile(filepath.Join(s.dir, path), []byte(text), 0o600))
}

func (s scratch) shell(script string) string {
	s.t.Helper()
	command := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	// Git must not see the user's settings, or the repository of a hook that runs the tests.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	command.Dir, command.Env = s.dir, append(command.Env, "GOWORK=", "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\nends with %v:\n%s", script, err, out)
	}
	return string(out)
}

func blockOf(t *testing.T, path, firstLine string) block {
	t.Helper()
	blocks := readPage(t, path).blocks
	i := slices.IndexFunc(blocks, func(b block) bool { return len(b.lines) > 0 && b.lines[0] == firstLine })
	if i < 0 {
		t.Fatalf("%s has no block that starts with %q", path, firstLine)
	}
	return blocks[i]
}

func TestTheGuidesFifthControllerCompiles(t *testing.T) {
	s := newScratch(t, "routing", "internal", "tensorboard-controller")
	s.shell("go work init routing internal")
	s.shell(blockOf(t, "docs/guides/adding-a-controller.md", "# Copy and rename the controller").text())
	s.shell("grep -q dashboard-controller go.work; GOWORK=off go -C dashboard-controller build -o ../built .")
	if version := s.shell("./built --version"); !strings.HasPrefix(version, "dashboard-controller ") {
		t.Errorf("the program calls itself %s", version)
	}
}

func TestTheGuidesThirdBackEndCompiles(t *testing.T) {
	const guide = "docs/guides/adding-a-back-end.md"
	s := newScratch(t, "routing")
	for _, file := range []string{"routing/ingress.go", "routing/publish/ingress.go"} {
		s.write(file, blockOf(t, guide, "// "+file).text())
	}
	// Each added line of the diff goes after the unchanged line above it.
	var file, text, above string
	for _, line := range blockOf(t, guide, "--- routing/settings.go").lines {
		switch line[0] {
		case '-':
			file = strings.TrimPrefix(line, "--- ")
			text = read(t, file)
		case ' ':
			if above = "\n" + line[1:] + "\n"; !strings.Contains(text, above) {
				t.Fatalf("%s has no line %q", file, line[1:])
			}
		default:
			text = strings.Replace(text, above, above+line[1:]+"\n", 1)
			s.write(file, text)
		}
	}
	s.shell("go -C routing build ./publish")
}

func TestTheReleaseStepsTagEachModuleAndRaiseEachRequirement(t *testing.T) {
	s := newScratch(t)
	modules, err := filepath.Glob(process.Root("*", "go.mod"))
	must(t, err)
	wantTags := []string{"routing/v0.2.0", "v0.2.0"}
	for _, file := range modules {
		module := filepath.Base(filepath.Dir(file))
		s.write(module+"/go.mod", read(t, module+"/go.mod"))
		if strings.HasSuffix(module, "-controller") {
			wantTags = append(wantTags, module+"/v0.2.0")
		}
	}
	s.shell(`git init --quiet && git init --quiet --bare .origin && git remote add origin "$PWD/.origin"
		git -c user.name=test -c user.email=test@example.test commit --quiet --allow-empty --message=Start`)
	for _, step := range []string{"# Tag the library", "# Require the new version", "# Tag the controllers and the release"} {
		s.shell(blockOf(t, "CONTRIBUTING.md", step).text())
	}
	if tags := strings.Fields(s.shell("git -C .origin tag")); !slices.Equal(tags, slices.Sorted(slices.Values(wantTags))) {
		t.Errorf("the pushed tags are %q", tags)
	}
	for line := range strings.Lines(s.shell("grep 'kubeflow-routing/routing v' */go.mod")) {
		if !strings.Contains(line, "/routing v0.2.0") {
			t.Errorf("not raised: %s", line)
		}
	}
}
