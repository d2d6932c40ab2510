package library_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const repository = "github.com/kubeflowrouting/kubeflow-routing"

var (
	// A program and its output.
	readmeExample = regexp.MustCompile("(?s)```go\n(package main\n.*?)```.*?```text\n(.*?)```")
	// A file's name and its text.
	guideFile = regexp.MustCompile("(?s)```go\n// (\\w+\\.go)\n(.*?)```")
)

func TestAnEmptyModuleCanGetTheLibraryAndRunTheREADMEsExample(t *testing.T) {
	example := readmeExample.FindStringSubmatch(read(t, "README.md"))
	if example == nil {
		t.Fatal("the README has no program followed by its output")
	}
	module := newImporter(t)
	module.write("main.go", example[1])
	if got := module.shell(harness.CodeBlock(t, "../README.md", "# In the folder with main.go")); got != example[2] {
		t.Errorf("the example prints:\n%s", got)
	}
}

func TestTheGuidesControllerPassesItsTestsVendoredAtTheMinimumVersions(t *testing.T) {
	guide, module := read(t, "docs", "guides/library.md"), newImporter(t)
	module.runGo("mod", "init", "example.test/importer")
	for _, file := range guideFile.FindAllStringSubmatch(guide, -1) {
		module.write(file[1], file[2])
	}
	minimums := regexp.MustCompile("(?m)^\\| `(\\S+)` \\| ([0-9.]+) \\|$").FindAllStringSubmatch(guide, -1)
	if len(minimums) == 0 {
		t.Fatal("the guide has no table of minimum versions")
	}
	for _, row := range minimums {
		module.runGo("mod", "edit", "-require", row[1]+"@v"+row[2])
	}
	module.shell(harness.CodeBlock(t, "guides/library.md", "# In your controller's module"))
	module.runGo("mod", "tidy")
	for _, row := range minimums {
		if got := module.runGo("list", "-m", "-f", "{{.Version}}", row[1]); got != "v"+row[2]+"\n" {
			t.Errorf("importing the library raises %s from %s to %s", row[1], row[2], got)
		}
	}
	module.runGo("mod", "vendor")
	if out := module.runGo("test", "-mod=vendor", "-count=1", "-v", "."); strings.Count(out, "--- PASS") != strings.Count(guide, "\nfunc Test") {
		t.Errorf("not every test ran:\n%s", out)
	}
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(process.Root(path...))
	harness.Must(t, err)
	return string(text)
}

// importer is a folder outside the checkout, which finds the library in a local git repository.
type importer struct {
	*testing.T
	folder string
	env    []string
}

func newImporter(t *testing.T) *importer {
	origin := t.TempDir()
	i := &importer{T: t, folder: t.TempDir(), env: append(os.Environ(),
		"GOWORK=off", "GOSUMDB=off", "GOPRIVATE="+repository, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+repository,
		// The same files give the same version, so that runs do not pile up in the module cache.
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")}
	// Every other module comes from what this machine has downloaded, which tidying the library completes.
	i.run(process.Root("routing"), "go", "mod", "tidy", "-diff")
	i.env = append(i.env, "GOPROXY=file://"+filepath.Join(strings.TrimSpace(i.runGo("env", "GOMODCACHE")), "cache", "download"))

	harness.Must(t, os.CopyFS(filepath.Join(origin, "routing"), os.DirFS(process.Root("routing"))))
	i.run(origin, "git", "init", "--quiet")
	i.run(origin, "git", "add", ".")
	i.run(origin, "git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--quiet", "--message=The library alone")
	return i
}

func (i *importer) write(name, text string) {
	path := filepath.Join(i.folder, name)
	harness.Must(i, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.Must(i, os.WriteFile(path, []byte(text), 0o600))
}

func (i *importer) runGo(args ...string) string {
	i.Helper()
	return i.run(i.folder, "go", args...)
}

func (i *importer) shell(script string) string {
	i.Helper()
	return i.run(i.folder, "sh", "-ec", script)
}

func (i *importer) run(folder, program string, args ...string) string {
	i.Helper()
	command := exec.CommandContext(i.Context(), program, args...)
	var stderr strings.Builder
	command.Dir, command.Env, command.Stderr = folder, i.env, &stderr
	out, err := command.Output()
	if err != nil {
		i.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &stderr)
	}
	return string(out)
}
