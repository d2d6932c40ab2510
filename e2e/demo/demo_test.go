// Package demo_test runs the program behind make demo, and uses each of its samples.
package demo_test

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// demo is the program behind `make demo`, as a user runs it.
type demo struct{ *process.Process }

// printed waits for a line of output, and returns the pattern's groups.
func (d demo) printed(t *testing.T, pattern string) []string {
	t.Helper()
	line := regexp.MustCompile("(?m)" + pattern + "\n")
	harness.Must(t, d.Await(t.Context(), func() bool { return line.MatchString(d.Log()) }))
	return line.FindStringSubmatch(d.Log())[1:]
}

func (d demo) jupyter(t *testing.T, owner string) harness.Jupyter {
	t.Helper()
	found := d.printed(t, "^"+owner+` is at (http://127\.0\.0\.1:\d+/\S+/)\?token=(\w{20,})`)
	return harness.Jupyter{URL: found[0], Token: found[1]}
}

func TestDemo(t *testing.T) {
	binary, scratch := filepath.Join(t.TempDir(), "demo"), t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../cmd/demo").CombinedOutput(); err != nil {
		t.Fatalf("build the demo: %v\n%s", err, out)
	}
	command := exec.Command(binary)
	command.Dir, command.Env = process.Root(), append(os.Environ(), "TMPDIR="+scratch, "GOWORK=off") // as make runs it
	running, err := process.Start(command, filepath.Join(t.TempDir(), "demo.log"))
	harness.Must(t, err)
	d := demo{running}
	interrupt := func() {
		_ = command.Process.Signal(os.Interrupt)
		harness.Eventually(t, func() error { return harness.Expect(d.Exited(), "the demo runs:\n%s", d.Log()) })
	}
	t.Cleanup(interrupt)

	t.Run("a cell runs in the sample Notebook through the gateway", func(t *testing.T) {
		lab := d.jupyter(t, "Notebook default/lab")
		if page := get(t, lab.URL+"lab?token="+lab.Token); !strings.Contains(page.Body, "<title>JupyterLab</title>") {
			t.Errorf("the page is not JupyterLab's: %d %.300s", page.Status, page.Body)
		}
		if answer := get(t, lab.URL+"api/kernels"); answer.Status != http.StatusForbidden {
			t.Errorf("without the token the server answers %d", answer.Status)
		}
		if got := lab.StartKernel(t).Run(t, "sum(range(10)) * 2"); got != "90" {
			t.Errorf("the cell gives %v, not 90", got)
		}
	})

	t.Run("the sample Tensorboard and PVCViewer answer through the gateway", d.checkViewers)

	t.Run("a cell runs in the sample Workspace, beside the Notebook of its name", d.runCellInWorkspace)

	t.Run("the plugin's command prints what the README shows", d.checkPlugin)

	t.Run("a Notebook applied with kubectl comes up", func(t *testing.T) {
		apply := exec.CommandContext(t.Context(), process.Tool("kubectl"), "apply", "--filename=-", "--cache-dir="+t.TempDir(),
			"--kubeconfig="+d.printed(t, `export KUBECONFIG=(\S+)`)[0])
		apply.Stdin = strings.NewReader(`{"apiVersion": "kubeflow.org/v1", "kind": "Notebook", "metadata": {"name": "mine"},
			"spec": {"template": {"spec": {"containers": [{"name": "mine", "image": "example.test/any:1"}]}}}}`)
		if out, err := apply.CombinedOutput(); err != nil {
			t.Fatalf("kubectl apply: %v\n%s", err, out)
		}
		mine := d.jupyter(t, "Notebook default/mine")
		if answer := get(t, mine.URL+"api/status?token="+mine.Token); !strings.Contains(answer.Body, "last_activity") {
			t.Errorf("its status is %d %.300s", answer.Status, answer.Body)
		}
	})

	t.Run("Ctrl-C leaves nothing behind", func(t *testing.T) {
		if started := processesUsing(t, scratch); len(started) < 7 {
			t.Fatalf("the demo's processes cannot be seen, only %q", started)
		}
		interrupt()
		if !command.ProcessState.Success() {
			t.Errorf("the demo ended with %s:\n%s", command.ProcessState, d.Log())
		}
		if left := processesUsing(t, scratch); len(left) > 0 {
			t.Errorf("still running: %q", left)
		}
		if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
			t.Errorf("files left: %v (%v)", left, err)
		}
	})
}

func get(t *testing.T, url string) harness.Answer {
	t.Helper()
	answer, err := harness.Do(t.Context(), http.MethodGet, url, nil, "")
	harness.Must(t, err)
	return answer
}

// processesUsing finds what the demo started, by the temporary folder that each inherits.
func processesUsing(t *testing.T, scratch string) []string {
	t.Helper()
	environments, err := filepath.Glob("/proc/[0-9]*/environ")
	harness.Must(t, err)
	var names []string
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte("TMPDIR="+scratch)) {
			name, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "comm"))
			names = append(names, strings.TrimSpace(string(name)))
		}
	}
	return names
}
