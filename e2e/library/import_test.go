package library_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/process"
)

const repository = "github.com/kubeflowrouting/kubeflow-routing"

func TestAnEmptyModuleCanGetTheLibraryAndRunTheREADMEsExample(t *testing.T) {
	readme, err := os.ReadFile(process.Root("README.md"))
	harness.Must(t, err)
	example := regexp.MustCompile("(?s)```go\n(package main\n.*?)```.*?```text\n(.*?)```").FindSubmatch(readme)
	if example == nil {
		t.Fatal("the README has no program followed by its output")
	}

	origin, importer := t.TempDir(), t.TempDir()
	env := append(os.Environ(), "GOWORK=off", "GOSUMDB=off", "GOPRIVATE="+repository, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+repository,
		// The same files give the same version, so that runs do not pile up in the module cache.
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")
	run := func(dir, program string, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), program, args...)
		var stderr strings.Builder
		command.Dir, command.Env, command.Stderr = dir, env, &stderr
		out, err := command.Output()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
		}
		return string(out)
	}
	// Every other module comes from what this machine has downloaded already.
	run(process.Root("routing"), "go", "mod", "download")
	env = append(env, "GOPROXY=file://"+filepath.Join(strings.TrimSpace(run(importer, "go", "env", "GOMODCACHE")), "cache", "download"))

	harness.Must(t, os.CopyFS(filepath.Join(origin, "routing"), os.DirFS(process.Root("routing"))))
	run(origin, "git", "init", "--quiet")
	run(origin, "git", "add", ".")
	run(origin, "git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--quiet", "--message=The library alone")

	harness.Must(t, os.WriteFile(filepath.Join(importer, "main.go"), example[1], 0o600))
	run(importer, "go", "mod", "init", "example.test/importer")
	run(importer, "go", "get", repository+"/routing")
	if got := run(importer, "go", "run", "."); got != string(example[2]) {
		t.Errorf("the example prints:\n%s", got)
	}
}
