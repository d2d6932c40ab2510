package probe

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// localShell runs the command on this machine, with only the programs that an image must have.
type localShell struct {
	path, file string
}

func (s *localShell) Exec(ctx context.Context, _ types.NamespacedName, words []string, streams Streams) error {
	s.file = words[len(words)-2]
	// Like a container runtime, it gives the command a session and never kills it.
	command := exec.CommandContext(context.WithoutCancel(ctx), words[0], words[1:]...)
	command.Env, command.SysProcAttr = []string{"PATH=" + s.path}, &syscall.SysProcAttr{Setsid: true}
	command.Stdout, command.Stderr = streams.Stdout, streams.Stderr
	stdin, err := command.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(stdin, streams.Stdin)
		_ = stdin.Close()
	}()
	return command.Run()
}

func newLocalShell(t *testing.T) *localShell {
	shell := &localShell{path: t.TempDir()}
	for _, program := range []string{"cat", "chmod", "rm"} {
		found, err := exec.LookPath(program)
		if err == nil {
			err = os.Symlink(found, filepath.Join(shell.path, program))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return shell
}

func describeFinding(finding activity.Answer) string {
	switch {
	case finding.Err != nil:
		return "failure: " + finding.Err.Error()
	case finding.Busy:
		return "active"
	case finding.Times != nil:
		return "since " + finding.Latest().UTC().Format(time.RFC3339)
	}
	return "idle"
}

func TestAScriptRunsUnderARealShellAndLeavesNoFile(t *testing.T) {
	writing := func(text string) string { return "#!/bin/sh\nprintf '" + text + `' >"$OUTPUT_JSON_PATH"` }
	const old = `"last_activity": "2020-01-02T04:04:05.5+01:00"`
	shell := newLocalShell(t)
	for _, c := range [][2]string{
		{"#!/bin/sh\necho '{\"has_activity\": false}'", "active"},
		{writing(""), "active"},
		{writing(`{"other": 1}`), "active"},
		{writing(`{"has_activity": true, ` + old + "}"), "active"},
		{writing(`{"has_activity": false, ` + old + "}"), "idle"},
		{writing("{" + old + "}"), "since 2020-01-02T03:04:05Z"},
		{writing(`\357\273\277 {"last_activity": " 2020-01-02t03:04:05z "}\r\n`), "since 2020-01-02T03:04:05Z"},
		{strings.ReplaceAll(writing(`{"has_activity": false}`)+"\n", "\n", "\r\n"), "idle"},
		{writing(`{"has_activity": false}`) + "; exit 3", "failure: the script failed: exit status 3"},
		{writing(`{"has_activity": false, "last_activity": "today"}`), `failure: last_activity is not an RFC 3339 time: "today"`},
		{writing(`{"has_activity": "no"}`), "failure: $OUTPUT_JSON_PATH does not hold"},
		{writing("{"), "failure: $OUTPUT_JSON_PATH does not hold"},
		{"#!/bin/sh -e\nfalse\ntrue", "failure: the script failed: exit status 1"},
		{"#!/no/such/program\n", "failure: the script failed"},
		{"#!/bin/sh\nprintf '%99999s' x >&2; echo y >&2; exit 1", `failure: the script failed: exit status 1; it printed "xy"`},
	} {
		run := Prober{Executor: shell}.prepareScript(&corev1.Pod{}, v1beta1.PodExecProbe{Script: c[0], TimeoutSeconds: 60})
		if got := describeFinding(run(t.Context())); !strings.HasPrefix(got, c[1]) {
			t.Errorf("%q gives %q, not %q", c[0], got, c[1])
		}
		if left, _ := filepath.Glob(shell.file + "*"); len(left) > 0 {
			t.Errorf("%q leaves %v", c[0], left)
		}
	}
}

// The command returns only when every process that has its standard error has ended.
func TestAScriptLeavesNoProcessBehind(t *testing.T) {
	sleep, err := exec.LookPath("sleep")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		script  string
		timeout int32
		want    error
	}{
		{"trap '' TERM; SLEEP 300 | SLEEP 300", 1, activity.ErrTimeout},
		{"SLEEP 300 &", 200, nil},
	} {
		shell, ended := newLocalShell(t), make(chan activity.Answer, 1)
		script := "#!/bin/sh\n" + strings.ReplaceAll(c.script, "SLEEP", sleep)
		go func() {
			ended <- Prober{Executor: shell}.prepareScript(&corev1.Pod{}, v1beta1.PodExecProbe{Script: script, TimeoutSeconds: c.timeout})(t.Context())
		}()
		select {
		case finding := <-ended:
			if left, _ := filepath.Glob(shell.file + "*"); !errors.Is(finding.Err, c.want) || len(left) > 0 {
				t.Errorf("%q gives %+v, and leaves %v", c.script, finding, left)
			}
		case <-time.After(time.Minute):
			t.Errorf("%q still runs", c.script)
		}
	}
}

// copying is a pod that answers as client-go delivers it: through io.Copy, whose error is only logged.
type copying func(Streams) io.Writer

func (into copying) Exec(_ context.Context, _ types.NamespacedName, _ []string, streams Streams) error {
	flood := &io.LimitedReader{R: strings.NewReader(strings.Repeat(" ", 3*activity.MaxReplySize)), N: 3 * activity.MaxReplySize}
	if copied, _ := io.Copy(into(streams), flood); copied > activity.MaxReplySize {
		return errors.New("the flood was stored")
	}
	return nil
}

func TestAFloodOnEitherStreamIsCutOffAndIsAFailure(t *testing.T) {
	for name, stream := range map[string]copying{"stdout": func(s Streams) io.Writer { return s.Stdout }, "stderr": func(s Streams) io.Writer { return s.Stderr }} {
		run := Prober{Executor: stream}.prepareScript(&corev1.Pod{}, v1beta1.PodExecProbe{TimeoutSeconds: 60})
		if finding := run(t.Context()); !errors.Is(finding.Err, errTooMuchOutput) {
			t.Errorf("%s gives %+v", name, finding)
		}
	}
}
